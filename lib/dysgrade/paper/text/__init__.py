"""What any document is made of: blocks, numbers in words, citations and cross-references."""
