"""Looking notes up: by id, or by resemblance to another."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from memory.errors import UserError
from memory.notes.note import Note, stem_of
from memory.search.index import Entry, Index
from memory.search.ranking import Query
from memory.text.tokens import tokenize

# The share of their terms that two notes must have in common (Dice's coefficient) to be near-duplicates.
NEAR_DUPLICATE = 0.6
_NEIGHBOURS = 6
_TERMS_SEARCHED = 24


def find_entry(index: Index, name: str) -> Entry:
    """By id or path, else by a file name that only one note has."""
    entries = index.entries()
    path, stem = os.path.realpath(name.replace("\0", "")), name.lower().removesuffix(".md")
    found = [entry for entry in entries if name == entry.id or path == entry.path]
    found = found or [entry for entry in entries if stem in (entry.id.lower(), stem_of(entry.path).lower())]
    if len(found) == 1:
        return found[0]
    if found:
        raise UserError(f"{name!r} could be any of: {', '.join(entry.id for entry in found)}")
    for skipped, problem in index.skipped():
        if stem_of(skipped).lower() == stem or skipped == path:
            raise UserError(f"{skipped} is skipped: {problem}")
    guesses = get_close_matches(name, [entry.id for entry in entries[:5000]], 3)
    raise UserError(f"no note has the id {name!r}" + (f" (did you mean {' or '.join(guesses)}?)" if guesses else ""))


def read_all(entries: Iterable[Entry]) -> Iterator[tuple[Entry, Note]]:
    """Leaves out any note that has gone or broken since it was indexed."""
    for entry in entries:
        try:
            yield entry, entry.read()
        except UserError:
            continue


def live_notes(index: Index) -> list[tuple[Entry, Note]]:
    return list(read_all(entry for entry in index.entries() if not entry.hidden))


def near_duplicates(index: Index, note: Note) -> list[tuple[Entry, float]]:
    """Other live notes that are worded much like this one, the closest first."""
    terms = Counter(tokenize(note.text))
    query = Query(note.summary)
    query.weights.update((term, 1.0) for term, _ in terms.most_common(_TERMS_SEARCHED))
    _, found = index.search(query, _NEIGHBOURS)
    neighbours = read_all(entry for entry, _ in found if entry.path != note.path)
    scored = [(entry, _resemblance(note, other)) for entry, other in neighbours]
    return sorted((pair for pair in scored if pair[1] >= NEAR_DUPLICATE), key=lambda pair: -pair[1])


def _resemblance(one: Note, other: Note) -> float:
    def dice(first: str, second: str) -> float:
        a, b = set(tokenize(first)), set(tokenize(second))
        return 2 * len(a & b) / max(1, len(a) + len(b))

    return round(max(dice(one.text, other.text), dice(one.body, other.body)), 2)
