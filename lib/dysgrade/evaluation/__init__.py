"""Folds, metrics, intervals and the audit."""
