"""Readers of a user's own manifests and folders."""
