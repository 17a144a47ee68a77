"""Finding the notes that say much the same as another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from memory.library import Library
from memory.notes.note import Note, key_of
from memory.search.index import Entry
from memory.search.query import Query
from memory.text.tokens import tokenize

# The share of their terms that two notes must have in common (Dice's coefficient) to be near-duplicates.
NEAR_DUPLICATE = 0.6
_NEIGHBOURS = 6
_TERMS_SEARCHED = 24


def near_duplicates(library: Library, note: Note, unindexed: Sequence[Entry] = ()) -> list[tuple[Entry, float]]:
    """Other live notes that are worded much like this one, the closest first."""
    terms = Counter(tokenize(note.text))
    query = Query(note.summary)
    query.weights.update((term, 1.0) for term, _ in terms.most_common(_TERMS_SEARCHED))
    _, found = library.search(query, _NEIGHBOURS)
    others = [*(entry for entry, _ in found), *unindexed]
    scored = [
        (entry, _resemblance(note, entry.note)) for entry in others if entry.key != key_of(note.path, note.anchor)
    ]
    return sorted((pair for pair in scored if pair[1] >= NEAR_DUPLICATE), key=lambda pair: -pair[1])


def _resemblance(one: Note, other: Note) -> float:
    def dice(first: str, second: str) -> float:
        a, b = set(tokenize(first)), set(tokenize(second))
        return 2 * len(a & b) / max(1, len(a) + len(b))

    return round(max(dice(one.text, other.text), dice(one.body, other.body)), 2)
