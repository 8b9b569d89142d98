"""One reader per corpus, each returning the same records."""
