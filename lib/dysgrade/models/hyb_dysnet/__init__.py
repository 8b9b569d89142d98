"""Hyb-DysNet, as its authors describe it."""
