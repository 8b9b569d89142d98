"""Whether a patient has changed between two visits by more than the error of measuring."""
