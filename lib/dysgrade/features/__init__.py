"""Audio, prompt and settings in, named arrays out. Nothing here sees a label."""
