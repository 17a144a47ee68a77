"""From a file to its notes."""

from memory.notes.formats.markdown import parse_markdown, split_patterns
from memory.notes.formats.table import may_hold_notes, read_notes

__all__ = ["may_hold_notes", "parse_markdown", "read_notes", "split_patterns"]
