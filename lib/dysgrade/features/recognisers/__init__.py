"""A recogniser scores speech against its prompt."""
