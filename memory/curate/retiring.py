"""Hiding notes and bringing them back. Nothing is ever deleted."""

from __future__ import annotations

from memory.errors import UserError
from memory.library import Library
from memory.notes.front_matter import FrontMatter
from memory.notes.note import first_word
from memory.notes.reasons import HIDDEN_STATUSES, SHADOWED
from memory.notes.writing import Fields
from memory.search.freshness import today
from memory.search.index import Entry
from memory.system.reading import read_text


def forget(library: Library, entry: Entry, status: str = "retired") -> None:
    """The status goes in the file where we may write, and else in the annotations. A note edited since stays."""
    if library.may_edit(entry):
        before = FrontMatter(read_text(entry.path)).text("status")
        kept = {"status_before": before} if before and first_word(before) not in HIDDEN_STATUSES else {}
        library.edit(entry, {"status": status, **kept})
    else:
        library.require_unchanged(entry)
    library.annotate(entry, status=None if library.may_edit(entry) else status, waived=None)


def replace_with(library: Library, old: Entry, new: Entry) -> None:
    """Hide `old`, for this user alone, wherever `new` is present."""
    library.require_unchanged(old)
    library.annotate(old, replaced_by=library.stored_key(new), waived=None)


def restore(library: Library, entry: Entry) -> None:
    """Undo whatever hides the note. What cannot be undone in its own file is overruled for this user."""
    if entry.hidden == SHADOWED:
        raise UserError(f"{entry.id} is {SHADOWED}; restore it from the main checkout")
    library.annotate(entry, status=None, replaced_by=None)
    fields = _undoing(entry) if library.may_edit(entry) else {}
    if fields:
        library.edit(entry, fields)
    waived = [tuple(reason) for reason in library.annotation(entry).get("waived", [])]
    while (entry := library.find(entry.key)).hidden and entry.hidden not in waived:
        waived.append(entry.hidden)
        library.annotate(entry, waived=waived)


def _undoing(entry: Entry) -> Fields:
    fields: dict[str, str | None] = {}
    if entry.note.status in HIDDEN_STATUSES:
        fields.update(status=FrontMatter(read_text(entry.path)).text("status_before"), status_before=None)
    if "" < entry.note.expires < today():
        fields["expires"] = "never"
    return fields
