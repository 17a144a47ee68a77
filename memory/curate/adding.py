"""New notes: saved from scratch, or shared with the team."""

from __future__ import annotations

import copy

from memory.curate.retiring import replace_with
from memory.errors import UserError
from memory.index.freshness import today
from memory.library import Library
from memory.notes.formats.markdown import parse_markdown
from memory.notes.front_matter import FrontMatter
from memory.notes.note import Note, stem_of
from memory.notes.stores import Store
from memory.notes.writing import WRITTEN_FIELDS, compose, with_fields
from memory.system.reading import read_text
from memory.text.secrets import redact
from memory.text.strings import one_line


def save_note(library: Library, draft: Note, scope: str, replaced: list[Note], typed: str = "") -> Note:
    """Save the draft without its secrets. `typed` is the text that it was parsed from, whose front matter is kept."""
    if not draft.body.strip():
        raise UserError("the note is empty")
    store, note = library.writable_store(scope), without_secrets(draft)
    named = [entry for entry in replaced if _may_name(store, entry.store)]
    note.supersedes = [entry.id for entry in named]
    note.description, note.date = note.description or note.summary, note.date or today()
    entry = library.create(store, note.name or note.description, _file_text(note, redact(typed)))
    for old in replaced:
        if old not in named:
            replace_with(library, old, entry)
    return entry


def share(library: Library, entry: Note) -> Note:
    """Copy a note into the project's store. The original stays, and is hidden wherever the copy is checked out."""
    if entry.store.from_repository:
        raise UserError(f"{entry.id} is already in the repository, at {entry.path}")
    if entry.hidden:
        raise UserError(f"{entry.id} is {entry.hidden}; restore it first")
    note = entry
    is_markdown_file = entry.path.lower().endswith(".md") and not note.anchor
    text = read_text(entry.path) if is_markdown_file else compose(note)
    cues = note.cues + library.annotation(entry).get("cues", [])
    # Git keeps no file dates.
    text = redact(with_fields(text, {"date": note.date, "cues": cues}))
    shared = library.create(library.writable_store("project"), note.anchor or stem_of(entry.path), text)
    replace_with(library, entry, shared)
    return library.find(shared.key)


def without_secrets(note: Note) -> Note:
    clean = copy.copy(note)
    clean.body = redact(note.body.strip())
    clean.name, clean.description, clean.type = (
        one_line(redact(text), 2000) for text in (note.name, note.description, note.type)
    )
    clean.tags, clean.cues, clean.files, clean.before = (
        [one_line(redact(item), 500) for item in items] for items in (note.tags, note.cues, note.files, note.before)
    )
    return clean


def _file_text(note: Note, typed: str) -> str:
    if not FrontMatter(typed).span:
        return compose(note)
    as_typed = parse_markdown("", typed)
    changed = [name for name in WRITTEN_FIELDS if getattr(note, name) != getattr(as_typed, name)]
    return with_fields(typed + "\n", {name: getattr(note, name) for name in changed})


def _may_name(store: Store, other: Store) -> bool:
    """A global note names only other global notes, since its ids would reach into every project."""
    if store.scope == "global":
        return other.scope == "global"
    return store.may_supersede(other)
