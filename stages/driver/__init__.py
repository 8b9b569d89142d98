"""The commands: they open a run and call its stages."""
