"""The commands that work on what runs have left."""
