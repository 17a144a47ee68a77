"""Finding the notes that say much the same as another."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from memory.curate.wording import Wording, resemblance
from memory.index.query import Query
from memory.library import Library
from memory.notes.note import Note, key_of

_NEIGHBOURS = 6
_WEIGHT_PAST_THE_SUMMARY = 0.7
# Bounds the work for each note, so that a store's time grows with its size and no faster.
_MOST_HOLDERS_COUNTED = 400


def near_duplicates(library: Library, note: Note, unindexed: Sequence[Note] = ()) -> list[tuple[Note, float]]:
    """Other live notes that say much the same as this one, the closest first."""
    query = Query(note.summary)
    query.add(note.text, _WEIGHT_PAST_THE_SUMMARY)
    _, found = library.search(query, _NEIGHBOURS)
    entries = [*(entry for entry, _ in found), *unindexed]
    others = ((entry, Wording(entry)) for entry in entries if entry.key != key_of(note.path, note.anchor))
    return _closest_first(Wording(note), others)


class Unpaired:
    """A whole store's notes by their terms, for finding all its near-duplicates without a search for each note."""

    def __init__(self, entries: Sequence[Note]) -> None:
        self._wordings = {entry: Wording(entry) for entry in entries}
        self._holders: dict[str, list[Note]] = defaultdict(list)
        for entry, wording in self._wordings.items():
            for term in wording.text:
                self._holders[term].append(entry)
        self._counts = {term: len(holders) for term, holders in self._holders.items()}
        self._taken: set[Note] = set()

    def take_near_duplicates(self, entry: Note, limit: int) -> list[tuple[Note, float]]:
        """The closest first. Neither they nor `entry` are then offered again."""
        if entry in self._taken:
            return []
        others = [(other, self._wordings[other]) for other in self._neighbours(entry)]
        alike = _closest_first(self._wordings[entry], others)[:limit]
        if alike:
            self._taken.update([entry, *(other for other, _ in alike)])
        return alike

    def _neighbours(self, entry: Note) -> list[Note]:
        """Those that have the most of its rarest terms."""
        holders: list[Note] = []
        for term in sorted(self._wordings[entry].text, key=self._counts.__getitem__):
            if len(holders) >= _MOST_HOLDERS_COUNTED:
                break
            if self._counts[term] > 1:
                holders += self._holders[term][:_MOST_HOLDERS_COUNTED]
        ranked = (other for other, _ in Counter(holders).most_common())
        return list(islice((other for other in ranked if other is not entry and other not in self._taken), _NEIGHBOURS))


def _closest_first(wording: Wording, others: Iterable[tuple[Note, Wording]]) -> list[tuple[Note, float]]:
    scored = [(entry, resemblance(wording, other)) for entry, other in others]
    return sorted((pair for pair in scored if pair[1]), key=lambda pair: -pair[1])
