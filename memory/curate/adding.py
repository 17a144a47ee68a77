"""New notes: saved from scratch, or shared with the team."""

from __future__ import annotations

import copy
import os

from memory.errors import UserError
from memory.notes.annotations import Annotations
from memory.notes.note import Note, stem_of
from memory.notes.stores import Store
from memory.notes.writing import compose, create_note, with_fields
from memory.search.catalog import find_entry
from memory.search.freshness import today
from memory.search.index import Entry, Index
from memory.system.reading import read_text
from memory.text.clipping import one_line
from memory.text.secrets import redact


def add_note(index: Index, draft: Note, scope: str) -> Entry:
    """Save the draft without its secrets. Its `supersedes` are the ids of notes that exist."""
    if not draft.body.strip():
        raise UserError("the note is empty")
    store, note = writable_store(index, scope), without_secrets(draft)
    replaced = [find_entry(index, name) for name in draft.supersedes]
    named = [entry for entry in replaced if _may_name(store, entry.store)]
    note.supersedes = [entry.id for entry in named]
    note.description, note.date = note.description or note.summary, today()
    entry = _create(index, store, note.name or note.description, compose(note))
    for old in replaced:
        if old not in named:
            replace_with(index, old, entry)
    return entry


def share(index: Index, entry: Entry) -> Entry:
    """Copy a note into the project's store. The original stays, and is hidden wherever the copy is checked out."""
    if entry.store.from_repository:
        raise UserError(f"{entry.id} is already in the repository, at {entry.path}")
    if entry.hidden:
        raise UserError(f"{entry.id} is {entry.hidden}; restore it first")
    note = entry.read()
    text = compose(note) if entry.path.lower().endswith(".json") else read_text(entry.path)
    cues = note.cues + Annotations(index.project).of(entry.path).get("cues", [])
    # Git keeps no file dates.
    text = redact(with_fields(text, {"date": note.date, "cues": cues}))
    shared = _create(index, writable_store(index, "project"), stem_of(entry.path), text)
    replace_with(index, entry, shared)
    return shared


def replace_with(index: Index, old: Entry, new: Entry) -> None:
    """Hide `old`, for this user alone, wherever `new` is present."""
    annotations = Annotations(index.project)
    annotations.update(old.path, replaced_by=annotations.key(new.path), waived=None)
    index.refresh()


def without_secrets(note: Note) -> Note:
    clean = copy.copy(note)
    clean.body = redact(note.body.strip())
    clean.name, clean.description, clean.type = (
        one_line(redact(text), 2000) for text in (note.name, note.description, note.type)
    )
    clean.tags, clean.cues, clean.files = (
        [one_line(redact(item), 500) for item in items] for items in (note.tags, note.cues, note.files)
    )
    return clean


def writable_store(index: Index, scope: str) -> Store:
    for store in index.stores:
        if store.scope == scope and store.writable:
            return store
    raise UserError(f"the {scope} store cannot be written, since it links to another place; see `memory doctor`")


def _may_name(store: Store, other: Store) -> bool:
    """A global note names only other global notes, since its ids would reach into every project."""
    if store.scope == "global":
        return other.scope == "global"
    return store.may_supersede(other)


def _create(index: Index, store: Store, title: str, text: str) -> Entry:
    path = create_note(store, title, text, {stem_of(entry.path).lower() for entry in index.entries()})
    # A file of this name may have been annotated, and then deleted.
    Annotations(index.project).clear(os.path.realpath(path))
    index.refresh()
    return find_entry(index, os.path.realpath(path))
