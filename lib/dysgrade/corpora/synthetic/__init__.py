"""Generators of speech with simulated impairment."""
