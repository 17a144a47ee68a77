"""The kinds of file that hold notes."""
