"""Keeping the notes worth recalling."""
