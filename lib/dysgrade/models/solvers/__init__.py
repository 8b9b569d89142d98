"""Fast, exact solvers for the many small fits of nested folds."""
