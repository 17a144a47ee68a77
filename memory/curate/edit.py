"""Changing notes: saving, sharing, hiding and restoring them. No note is ever deleted."""

from __future__ import annotations

import copy
import os
import re
from urllib.parse import unquote

from memory.errors import UserError
from memory.files import ChangedMeanwhile, read_text
from memory.index.freshness import today
from memory.library import Library
from memory.notes.formats.markdown import parse_markdown
from memory.notes.front_matter import FrontMatter
from memory.notes.note import Note, first_word, stem_of
from memory.notes.reasons import HIDDEN_STATUSES, SHADOWED
from memory.notes.stores import Store
from memory.notes.writing import WRITTEN_FIELDS, Fields, compose, with_fields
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
