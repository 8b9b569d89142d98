"""A patient's first page, which the terminal also tells."""
