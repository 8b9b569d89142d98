"""Stage 8: the checks, and the exported model."""
