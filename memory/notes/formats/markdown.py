# forwarding
# ruff: noqa
from memory.notes.parse import parse_markdown as parse_markdown
from memory.notes.parse import split_patterns as split_patterns
