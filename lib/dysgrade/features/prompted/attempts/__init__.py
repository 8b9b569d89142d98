"""Find the speaker's own attempt at a prompt, within a recording that may hold more or less."""
