"""Hiding notes and bringing them back. Nothing is ever deleted."""

from __future__ import annotations

import os
import re
from urllib.parse import unquote

from memory.errors import UserError
from memory.index.freshness import today
from memory.library import Library
from memory.notes.front_matter import FrontMatter
from memory.notes.note import Note, first_word, stem_of
from memory.notes.reasons import HIDDEN_STATUSES, SHADOWED
from memory.notes.writing import Fields
from memory.system.atomic import ChangedMeanwhile
from memory.system.reading import read_text


def forget(library: Library, entry: Note, status: str = "retired") -> None:
    """The status goes in the file where we may write, and else in the annotations. A note edited since stays."""
    copies = library.copies_of(entry)
    if library.may_edit(entry):
        before = FrontMatter(read_text(entry.path)).text("status")
        kept = {"status_before": before} if before and first_word(before) not in HIDDEN_STATUSES else {}
        library.edit(entry, {"status": status, **kept})
    else:
        library.require_unchanged(entry)
    library.annotate(entry, status=None if library.may_edit(entry) else status, waived=None)
    library.annotate_all([(copy, {"status": status}) for copy in copies])
    if entry.is_log:
        restored = [each for each in library.in_file(entry.path) if not each.hidden]
        library.annotate_all([(each, {"waived": None}) for each in restored])


def replace_with(library: Library, old: Note, new: Note) -> None:
    """Hide `old` and its copies, for this user alone, wherever `new` is present."""
    library.require_unchanged(old)
    waived = [reason for reason in library.annotation(old).get("waived", []) if reason[0] != "replaced"]
    replaced = {"replaced_by": library.stored_key(new)}
    copies = [(copy, replaced) for copy in library.copies_of(old) if copy.key != new.key]
    library.annotate_all([(old, {**replaced, "waived": waived or None}), *copies])


def require_as_judged(library: Library, entry: Note) -> None:
    """Raises if, since `entry` was read, the user has edited the note or hidden it."""
    library.require_unchanged(entry)
    if library.annotation(entry).get("status") and not entry.hidden:
        raise ChangedMeanwhile


def line_in_memory_index(entry: Note) -> str:
    """Where MEMORY.md names this auto memory, or "". Claude Code loads that file itself, whatever we hide."""
    path = os.path.join(entry.store.path, "MEMORY.md")
    if entry.store.scope != "auto" or not os.path.isfile(path) or os.path.islink(path):
        return ""
    try:
        lines = map(unquote, read_text(path).split("\n"))
    except UserError:
        return ""
    name = re.compile(rf"(?<![\w.-]){re.escape(stem_of(entry.path))}(?:\.md\b|\]\]|\|)")
    return next((f"{path}, line {number}" for number, line in enumerate(lines, 1) if name.search(line)), "")


def restore(library: Library, entry: Note) -> None:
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


def _undoing(entry: Note) -> Fields:
    fields: dict[str, str | None] = {}
    if entry.status in HIDDEN_STATUSES:
        fields.update(status=FrontMatter(read_text(entry.path)).text("status_before"), status_before=None)
    if "" < entry.expires < today():
        fields["expires"] = "never"
    return fields
