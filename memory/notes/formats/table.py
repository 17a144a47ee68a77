"""From a file to its notes. A format is a file in this folder, and a row of FORMATS."""

from __future__ import annotations

import os
import time

from memory.errors import UserError
from memory.notes.formats import json_record, log, markdown, memory_index
from memory.notes.formats.git_leftovers import check_for_leftovers
from memory.project import is_inside
from memory.system.reading import read_text
from memory.text.strings import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memory.notes.note import Note
    from memory.notes.stores import Store

# A file is read in one go, while a prompt waits.
MAX_LINES = 100_000
# Each row has a test of a file's path, and a parser of its text. The first parser that finds notes has the file.
FORMATS: tuple[tuple[Callable[[str, Store], bool], Callable[[str, str, Store], list[Note]]], ...] = (
    (json_record.is_candidate, json_record.parse),
    (memory_index.is_candidate, memory_index.parse),
    (markdown.is_candidate, log.parse),
    (markdown.is_candidate, markdown.parse),
)


def may_hold_notes(path: str, store: Store) -> bool:
    return any(is_candidate(path, store) for is_candidate, _ in FORMATS)


def read_notes(path: str, store: Store) -> list[Note]:
    """Raises a UserError that says why, when the file cannot be used."""
    if os.path.islink(path):
        _check_link(os.path.realpath(path), store)
    text = visible(read_text(path))
    if text.count("\n") > MAX_LINES:
        raise UserError(f"it has more than the limit of {MAX_LINES:,} lines; move the older part to a second file")
    warning = check_for_leftovers(text)
    parsed = (parse(path, text, store) for is_candidate, parse in FORMATS if is_candidate(path, store))
    notes: list[Note] = next(filter(None, parsed), [])
    saved_on = time.strftime("%Y-%m-%d", time.localtime(os.stat(path).st_mtime))
    for note in notes:
        note.date = note.date or saved_on
        note.warning = note.warning or warning
    return notes


def _check_link(target: str, store: Store) -> None:
    """A link may stand only for what would be a note of the same store anyway."""
    if not is_inside(target, store.path):
        raise UserError("it links out of its store")
    if os.path.isfile(target) and (os.sep + "." in target[len(store.path) :] or not may_hold_notes(target, store)):
        raise UserError("it links to a file that is no note")
