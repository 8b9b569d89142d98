"""What a visit sounds like: its pieces, their letters and voices, and its vowels and trains."""
