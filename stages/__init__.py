"""The numbered stages, and the steps that they share."""
