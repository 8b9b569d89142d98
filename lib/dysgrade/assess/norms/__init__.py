"""What a measure is set against: the ranges of other speakers, and its own error."""
