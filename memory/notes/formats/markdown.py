"""A Markdown file, with or without front matter, as one note."""

from __future__ import annotations

import os

from memory.errors import UserError
from memory.notes.dates import iso_date, parse_expiry
from memory.notes.formats.decision_records import decision_status
from memory.notes.front_matter import FrontMatter
from memory.notes.note import Note, first_word
from memory.notes.reasons import HIDDEN_STATUSES
from memory.text.globs import MAX_PATTERN_CHARS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.stores import Store

# Ours, and those of Claude Code's rules, Cursor, Copilot and Kiro.
_NAMES_FOR_FILES = ("files", "paths", "globs", "applyto", "filematchpattern")


def is_candidate(path: str, store: Store) -> bool:
    name = os.path.basename(path).lower()
    is_table_of_contents = name == "index.md" and store.scope == "other" and os.path.dirname(path) == store.path
    return name.endswith(".md") and name != "memory.md" and not is_table_of_contents


def parse(path: str, text: str, store: Store) -> list[Note]:
    note = parse_markdown(path, text)
    if not (note.body or note.description or note.name):
        raise UserError("it is empty")
    return [note]


def parse_markdown(path: str, text: str) -> Note:
    fields = FrontMatter(text)
    note = Note(path, fields.body)
    heading = note.body.partition("\n")[0]
    note.name = fields.text("name", "title") or (heading[2:].strip() if heading.startswith("# ") else "")
    note.description, note.type = fields.text("description"), fields.text("type")
    note.cues, note.cues_for, note.model_cues = fields.items("cues"), fields.text("cues_for"), fields.text("model_cues")
    note.tags, note.supersedes, note.before = map(fields.names, ("tags", "supersedes", "before"))
    note.files = _patterns([item for key in _NAMES_FOR_FILES for item in fields.names(key)])
    is_always = first_word(fields.text("inclusion")) == "always"
    note.pinned = is_always or first_word(fields.text("pinned", "alwaysapply")) in ("true", "yes", "on")
    note.date = iso_date(fields.text("updated", "modified", "date", "created"))
    note.expires = parse_expiry(fields.text("expires"))
    note.status = first_word(fields.text("status"))
    if note.status not in HIDDEN_STATUSES:
        note.status = decision_status(path, note.body) or note.status
    return note


def _patterns(items: list[str]) -> list[str]:
    """A comma parts two patterns, even inside quotes, but not inside braces."""
    patterns: list[str] = []
    is_open = False
    for piece in ",".join(items).split(","):
        if is_open and len(patterns[-1]) < MAX_PATTERN_CHARS:
            patterns[-1] += "," + piece.strip()
        elif piece.strip():
            patterns.append(piece.strip())
        is_open = bool(patterns) and patterns[-1].count("{") > patterns[-1].count("}")
    return patterns
