"""What `assess` does differently for each kind of speech."""
