"""Find the items of a protocol in one recording of a whole visit."""
