"""Finding a note by what a person calls it."""

from __future__ import annotations

import os
from difflib import get_close_matches

from memory.errors import UserError
from memory.index.index import Index
from memory.index.indexing import SKIPPED
from memory.notes.note import Note, split_key, stem_of
from memory.text.strings import one_line, well_formed


def find_entry(index: Index, name: str) -> Note:
    name = well_formed(name.replace("\0", ""))
    file, anchor = split_key(name)
    path, stem = os.path.realpath(file), name.lower().removesuffix(".md")
    found = index.entries("(notes.id = ? OR (path = ? AND anchor = ?))", name, path, anchor)
    if len(found) == 1:
        return found[0]
    notes = index.rows("SELECT note, notes.id, path, anchor FROM notes JOIN files ON files.id = file ORDER BY notes.id")
    rows = [
        row
        for row, id, place, inner in notes
        if stem == id.lower() or (not inner and (stem == stem_of(place).lower() or place == path))
    ]
    found = found or index.entries(f"note IN ({','.join(map(str, rows[:50]))})")
    if len(found) == 1 and not (anchor and found[0].path == path):
        return found[0]
    if found:
        raise UserError(f"{name!r} could be any of: {one_line(', '.join(entry.id for entry in found), 1000)}")
    for skipped, problem in skipped_paths(index):
        if stem_of(skipped).lower() == stem or skipped == path:
            raise UserError(f"{skipped} is skipped: {problem}")
    guesses = get_close_matches(name, [id for _, id, _, _ in notes[:5000]], 3)
    raise UserError(f"no note has the id {name!r}" + (f" (did you mean {' or '.join(guesses)}?)" if guesses else ""))


def skipped_paths(index: Index) -> list[tuple[str, str]]:
    """Each file or folder that is skipped, and why."""
    return index.rows(SKIPPED)
