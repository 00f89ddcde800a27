"""Replay files: written while an agent lives, and read back as arrays."""
