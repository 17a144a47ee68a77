"""The notes as a run of capture sees them: read once, and then kept up with the run's own changes."""

from __future__ import annotations

import re
from functools import cached_property

from memory.curate.resemblance import near_duplicates
from memory.index.query import Query
from memory.library import Library
from memory.notes.note import Note
from memory.notes.reasons import PENDING, Reason

_SHOWN = 10


class KnownNotes:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._entries = {entry.key: entry for entry in library.entries()}
        # Those that went live in this run, which the index does not have yet.
        self._new: list[Note] = []

    def pending(self) -> list[Note]:
        return [entry for entry in self._entries.values() if entry.hidden == PENDING]

    def named(self, ids: list[str]) -> list[Note]:
        """The live notes with these ids."""
        return [entry for entry in self._entries.values() if entry.id in ids and not entry.hidden] if ids else []

    def about(self, text: str) -> list[Note]:
        """The live notes that a drafter of this text should see."""
        _, found = self._library.search(Query(text), _SHOWN)
        return self._still_live([*(entry for entry, _ in found), *self._new[-_SHOWN:]])

    def like(self, draft: Note) -> list[Note]:
        return self._still_live([entry for entry, _ in near_duplicates(self._library, draft, self._new)])

    def twin_of(self, draft: Note, but: Note | None = None) -> Note | None:
        """Hidden notes count too, so that what was forgotten stays so, unless the draft undoes a later note."""
        twins = (self._entries[key] for key in self._by_wording.get(_wording(draft.body or draft.text), []))
        counting = (entry for entry in twins if entry.hidden in (None, PENDING) or not draft.supersedes)
        return next((entry for entry in counting if entry is not but), None)

    def record(self, entry: Note, hidden: Reason | None) -> None:
        """Take in a note that this run has saved, hidden or made live."""
        entry.hidden, self._entries[entry.key] = hidden, entry
        _file_under_wordings(self._by_wording, entry)
        if not hidden:
            self._new.append(entry)

    def _still_live(self, entries: list[Note]) -> list[Note]:
        return [entry for entry in entries if not self._entries.get(entry.key, entry).hidden]

    @cached_property
    def _by_wording(self) -> dict[str, list[str]]:
        keys: dict[str, list[str]] = {}
        for entry in self._entries.values():
            _file_under_wordings(keys, entry)
        return keys


def _file_under_wordings(keys: dict[str, list[str]], entry: Note) -> None:
    for text in {entry.body, entry.description, entry.text}:
        keys.setdefault(_wording(text), []).append(entry.key)


def _wording(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
