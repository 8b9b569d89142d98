"""Arrays and labels in, predictions out. Nothing here opens a file."""
