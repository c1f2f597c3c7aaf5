"""Command files: one JSON command a line, and one JSON answer for each."""
