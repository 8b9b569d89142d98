"""Measure and grade new speakers."""
