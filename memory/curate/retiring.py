"""Hiding notes and bringing them back. Nothing is ever deleted."""

from __future__ import annotations

from memory.errors import UserError
from memory.notes.annotations import Annotations
from memory.notes.front_matter import FrontMatter
from memory.notes.note import HIDDEN_STATUSES, first_word
from memory.notes.visibility import SHADOWED
from memory.notes.writing import edit_fields
from memory.search.catalog import find_entry
from memory.search.freshness import today
from memory.search.index import Entry, Index
from memory.system.reading import read_text


def forget(index: Index, entry: Entry, status: str = "retired") -> Entry:
    """The status goes in the file where we may write, and else in the annotations."""
    annotations = Annotations(index.project)
    if entry.store.writable:
        before = FrontMatter(read_text(entry.path)).text("status")
        kept = {"status_before": before} if before and first_word(before) not in HIDDEN_STATUSES else {}
        edit_fields(entry.path, {"status": status, **kept})
    annotations.update(entry.path, status=None if entry.store.writable else status, waived=None)
    return _reread(index, entry)


def restore(index: Index, entry: Entry) -> Entry:
    """Undo whatever hides the note. What cannot be undone in its own file is overruled for this user."""
    if entry.hidden == SHADOWED:
        raise UserError(f"{entry.id} is {SHADOWED}; restore it from the main checkout")
    annotations, note = Annotations(index.project), entry.read()
    annotations.update(entry.path, status=None, replaced_by=None)
    if entry.store.writable and note.status in HIDDEN_STATUSES:
        before = FrontMatter(read_text(entry.path)).text("status_before")
        edit_fields(entry.path, {"status": before, "status_before": None})
    if entry.store.writable and "" < note.expires < today():
        edit_fields(entry.path, {"expires": "never"})
    waived = annotations.of(entry.path).get("waived", [])
    while (entry := _reread(index, entry)).hidden and entry.hidden not in waived:
        waived.append(entry.hidden)
        annotations.update(entry.path, waived=waived)
    return entry


def _reread(index: Index, entry: Entry) -> Entry:
    index.refresh()
    return find_entry(index, entry.path)
