"""Measures of sustained vowels and syllable trains."""
