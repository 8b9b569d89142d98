"""Grade dysarthria from speech."""
