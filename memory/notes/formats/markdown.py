"""A Markdown file, with or without front matter, as one note."""

from __future__ import annotations

import os

from memory.errors import UserError
from memory.notes.dates import date_in, parse_expiry, stated_date
from memory.notes.front_matter import FrontMatter
from memory.notes.note import Note, first_word, stem_of
from memory.notes.reasons import HIDDEN_STATUSES
from memory.notes.status import decision_status, has_banner, is_template, names_a_successor
from memory.text.globs import MAX_PATTERN_CHARS
from memory.text.markdown import Line, heading_at, joined, read_lines, without_comments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.formats.splitting import Piece
    from memory.notes.stores import Store

# Ours, and those of Claude Code's rules, Cursor, Copilot and Kiro.
_NAMES_FOR_FILES = ("files", "paths", "globs", "applyto", "filematchpattern")
_NAMES_FOR_KEYWORDS = (
    "symptoms symptom aliases alias keywords synonyms triggers applies_when when_to_use read_when summary problem"
    " error error_message error_messages module component components topic topics labels tag"
).split()
_NAMES_FOR_DATE = (
    "updated modified updated_date updated_at updatedat last_updated lastupdated last_modified lastmod date_modified"
    " date created created_date created_at createdat date_created timestamp"
).split()


def is_candidate(path: str, store: Store) -> bool:
    name = os.path.basename(path).lower()
    is_table_of_contents = name == "index.md" and store.scope == "other" and os.path.dirname(path) == store.path
    return name.endswith((".md", ".mdc")) and name != "memory.md" and not is_table_of_contents


def parse(path: str, text: str, store: Store) -> list[Note]:
    note = parse_markdown(path, text)
    if not (note.body or note.description or note.name):
        raise UserError("it is empty")
    note.body = without_comments(note.body)
    note.name = note.name or _heading(note.body)
    note.date = note.date or stated_date(note.body) or date_in(stem_of(path))
    if has_banner(note.name, note.description, note.body):
        note.hidden_reason = "banner"
    elif is_template(path, note.body) or not (note.body or note.description or note.name):
        note.hidden_reason = note.hidden_reason or "template"
    return [note]


def body_lines(text: str, note: Note) -> list[Line]:
    """Numbered as in the file, whose text ends with the body."""
    rows = text.rstrip().split("\n")
    above = len(rows) - note.body.count("\n") - 1
    return read_lines("\n".join(rows[above:]), above + 1) if note.body else []


def as_whole_log(note: Note, text: str, lines: list[Line], pieces: list[Piece]) -> Note:
    """Only its front matter and its opening speak for all of a log. A Status line is one entry's."""
    fields = FrontMatter(text)
    note.body, note.status = joined(lines), first_word(fields.text("status"))
    start = next((piece.lines[0].number for piece in pieces if not piece.is_opening), float("inf"))
    top = joined([line for line in lines[:30] if line.number < start])
    opening = Note(note.path, ("\n" + top).partition("\n##")[0].strip())
    opening.name, opening.description = fields.text("name", "title"), note.description
    if has_banner(opening.name, opening.description, opening.body):
        note.hidden_reason = "banner"
    return note


def parse_markdown(path: str, text: str) -> Note:
    fields = FrontMatter(text)
    note = Note(path, fields.body)
    note.name = fields.text("name", "title") or _heading(note.body)
    note.description, note.type = fields.text("description"), fields.text("type")
    note.cues, note.cues_for, note.model_cues = fields.items("cues"), fields.text("cues_for"), fields.text("model_cues")
    note.tags, note.supersedes, note.before = map(fields.names, ("tags", "supersedes", "before"))
    note.avoid, note.errors = fields.items("avoid"), fields.items("errors")
    note.keywords = [item for key in _NAMES_FOR_KEYWORDS for item in fields.items(key)]
    note.files = split_patterns([item for key in _NAMES_FOR_FILES for item in fields.names(key)])
    is_always = first_word(fields.text("inclusion")) == "always" or fields.text("trigger") == "always_on"
    note.pinned = is_always or fields.is_set("pinned", "alwaysapply")
    note.date = next(filter(None, map(date_in, filter(None, map(fields.text, _NAMES_FOR_DATE)))), "")
    successor = "".join(fields.names("superseded_by") or fields.names("supersededby"))
    if fields.is_set("deprecated", "obsolete", "archived") or names_a_successor(successor):
        note.hidden_reason = "banner"
    note.expires = parse_expiry(fields.text("expires"))
    note.status = first_word(fields.text("status"))
    if note.status not in HIDDEN_STATUSES:
        note.status = decision_status(path, note.body) or note.status
    return note


def _heading(body: str) -> str:
    lines = [Line(0, text, False) for text in body[:1000].split("\n", 2)[:2]]
    level, title = heading_at(lines, 0)
    return title if level == 1 else ""


def split_patterns(items: list[str]) -> list[str]:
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
