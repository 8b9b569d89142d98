"""Stage 6: each model on a run's features."""
