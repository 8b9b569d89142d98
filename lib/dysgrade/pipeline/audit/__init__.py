"""Stage 8: the checks on a run, and its exported model."""
