"""Stage 7: planning, training and gathering the network's folds."""
