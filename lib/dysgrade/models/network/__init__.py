"""The gated-fusion network."""
