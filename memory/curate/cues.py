"""Cues: lines that a developer might type when a note applies. They are searched, and never injected.

New cues join the earlier ones. A cue goes only if we know that a model wrote it, and for an older text of the note.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from memory.errors import UserError
from memory.library import Library
from memory.llm.reply import texts_in
from memory.notes.note import Note
from memory.state import checksum
from memory.text.secrets import redact
from memory.text.strings import one_line, visible

MAX_CUES = 50
_CUE_CHARS = 200


def needing_cues(library: Library) -> list[Note]:
    """Live notes with no cues, or with cues that a model wrote for an earlier text. An author's own are left alone."""

    def is_needy(entry: Note) -> bool:
        note = entry
        if note.cues and note.cues_for in ("", note.digest):
            return False
        return library.annotation(entry).get("cues_for") != note.digest

    return list(filter(is_needy, library.live()))


def save_cues(library: Library, given: Mapping[str, object]) -> dict[str, str]:
    """Save a model's cues for notes named by id or path, with one look at the stores. See `save_cues_of`."""
    by_id = {entry.id: entry for entry in library.entries()}
    entries, failures = {}, {}
    for name in given:
        try:
            entries[name] = by_id.get(name) or library.find(name)
        except UserError as error:
            failures[name] = str(error)
    outcomes = save_cues_of(library, [(entry, given[name]) for name, entry in entries.items()], unattended=False)
    return {name: failures.get(name) or outcomes[entries[name].key] for name in given}


def save_cues_of(library: Library, given: Sequence[tuple[Note, object]], *, unattended: bool) -> dict[str, str]:
    """For each note's key, "" or what went wrong. Work that is `unattended` leaves a repository's files alone."""
    by_key: dict[str, tuple[Note, list[str]]] = {}
    for entry, cues in given:
        by_key.setdefault(entry.key, (entry, []))[1].extend(_cleaned(cues))
    outcomes, annotations = dict.fromkeys(by_key, ""), []
    for key, (entry, lines) in by_key.items():
        try:
            fields = _save_in_file_or_annotation(library, entry, lines, unattended)
        except (UserError, OSError) as error:
            outcomes[key] = str(error)
            continue
        if fields:
            annotations.append((entry, fields))
    library.annotate_all(annotations)
    return outcomes


def add_own_cues(library: Library, entry: Note, cues: Sequence[str]) -> None:
    """Cues for this user alone, which no model's ever replace."""
    annotation = library.annotation(entry)
    new = [cue for cue in _cleaned(list(cues)) if cue not in entry.cues]
    if new:
        own = _joined(annotation.get("own_cues", []), new)
        library.annotate(entry, cues=_joined(annotation.get("cues", []), new), own_cues=own)


def marks_of(cues: Sequence[str]) -> str:
    """The value of `model_cues`. A cue that a person edits no longer has its mark."""
    return " ".join(map(checksum, cues))


def _save_in_file_or_annotation(library: Library, entry: Note, lines: list[str], unattended: bool) -> dict[str, Any]:
    """Edits the file where that is the place, and returns the fields to annotate."""
    if not lines:
        raise UserError("its cues must be a list of strings")
    note, annotation = entry, library.annotation(entry)
    beside = annotation.get("cues", [])
    kept_beside = beside if annotation.get("cues_for") == note.digest else annotation.get("own_cues", [])
    has_authors_cues = note.cues and not note.cues_for
    if not library.may_edit(entry) or has_authors_cues or (unattended and entry.store.from_repository):
        cues = _joined(kept_beside, [line for line in lines if line not in note.cues])
        return {"cues": _within_limit(cues), "cues_for": note.digest}
    marks = note.model_cues.split()
    own = [cue for cue in note.cues if checksum(cue) not in marks]
    cues = _joined(note.cues if note.cues_for == note.digest else own, lines)
    model_cues = marks_of([cue for cue in cues if cue not in own])
    library.edit(entry, {"cues": _within_limit(cues), "cues_for": note.digest, "model_cues": model_cues})
    still_beside = [cue for cue in kept_beside if cue not in cues or cue in annotation.get("own_cues", [])]
    return {} if still_beside == beside else {"cues": still_beside or None}


def _cleaned(cues: object) -> list[str]:
    return list(filter(None, (one_line(redact(visible(cue)), _CUE_CHARS) for cue in texts_in(cues))))


def _joined(earlier: list[str], new: list[str]) -> list[str]:
    return list(dict.fromkeys(earlier + new))


def _within_limit(cues: list[str]) -> list[str]:
    if len(cues) > MAX_CUES:
        raise UserError(f"it would have more than the limit of {MAX_CUES} cues")
    return cues
