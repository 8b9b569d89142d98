"""Measures of words, sentences and passages."""
