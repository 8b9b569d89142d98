"""Each word of a prompt: where it was said, and how well."""
