"""What Whisper makes of a take, in languages that no CTC recogniser knows."""
