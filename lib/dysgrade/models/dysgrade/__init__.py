"""This project's own model, which can be exported to grade a new speaker."""
