"""AAF-Lite: its speaker-level rules and its utterance-level fusion."""
