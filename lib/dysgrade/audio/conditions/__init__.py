"""Rooms, noise and narrow bands: simulating them, and measuring them in a recording."""
