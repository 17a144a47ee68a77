"""The index over the notes, and ranking."""
