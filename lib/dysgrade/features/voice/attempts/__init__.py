"""Find the attempts in a recording of a vowel or a syllable train."""
