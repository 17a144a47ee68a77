"""Finding notes that say much the same, as far as their terms can tell."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from memory.index.query import Query
from memory.library import Library
from memory.notes.note import Note
from memory.text.tokens import tokenize

# The share of their terms that two texts must have in common (Dice's coefficient) to be near-duplicates.
NEAR_DUPLICATE = 0.6
# A rewording may have fewer in common. Longer texts share many terms by chance, so they never count as one.
_MAX_TERMS_IN_A_STATEMENT = 40
_MIN_SHARED_TERMS = 3
_MIN_DICE = 0.4
# The share of the shorter statement's terms that the other must have; and the same with their subject as one term.
_MIN_COVERED, _MIN_COVERED_BEYOND_SUBJECT = 0.6, 0.5
# How many notes each note is compared with, and how many are counted to choose them. This keeps the work linear.
_NEIGHBOURS = 6
_MAX_COUNTED = 400
_BODY_WEIGHT = 0.7


class Wording:
    """A note's distinct terms, in order. The strings are interned, since a whole store's are in memory at once."""

    def __init__(self, note: Note) -> None:
        note = note.without_lead_in()
        self.body, self.description = _terms(note.body), _terms(note.description)
        self.text = self.body if note.text == note.body else tuple(dict.fromkeys(self.description + self.body))

    @property
    def statements(self) -> set[tuple[str, ...]]:
        parts = (self.text, self.body, self.description)
        return {terms for terms in parts if _MIN_SHARED_TERMS <= len(terms) <= _MAX_TERMS_IN_A_STATEMENT}


def near_duplicates(library: Library, note: Note) -> list[Note]:
    """The other live notes that say much the same as this one, the best match first."""
    wording = Wording(note)
    _, found = library.search(Query(note.summary, (note.text, _BODY_WEIGHT)), _NEIGHBOURS)
    return [other for other, _ in found if other.key != note.key and resemblance(wording, Wording(other))]


def similar_groups(notes: Sequence[Note], max_size: int) -> Iterator[tuple[tuple[Note, ...], float]]:
    """Groups of a note and its own near-duplicates, the closest first, each with the resemblance of its last."""
    wordings = [Wording(note) for note in notes]
    notes_with_term: dict[str, list[int]] = defaultdict(list)
    for number, wording in enumerate(wordings):
        for term in wording.text:
            notes_with_term[term].append(number)
    grouped: set[int] = set()
    for number, wording in enumerate(wordings):
        if number in grouped:
            continue
        others = (other for other in _neighbours(wording, notes_with_term) if other != number and other not in grouped)
        scores = {other: resemblance(wording, wordings[other]) for other in islice(others, _NEIGHBOURS)}
        alike = sorted(filter(scores.get, scores), key=lambda other: -scores[other])[: max_size - 1]
        if alike:
            grouped.update([number, *alike])
            yield tuple(notes[member] for member in (number, *alike)), scores[alike[-1]]


def _neighbours(wording: Wording, notes_with_term: dict[str, list[int]]) -> list[int]:
    """The notes that have this one's rarest terms, those with the most of them first."""
    counted: list[int] = []
    for numbers in sorted((notes_with_term[term] for term in wording.text), key=len):
        if len(counted) >= _MAX_COUNTED:
            break
        if len(numbers) > 1:
            counted += numbers[:_MAX_COUNTED]
    return [number for number, _ in Counter(counted).most_common()]


def resemblance(one: Wording, other: Wording) -> float:
    """Dice's coefficient if the notes are worded alike, or one is short and rewords the other; else 0."""
    alike = max(_dice(one.text, other.text), _dice(one.body, other.body))
    if alike >= NEAR_DUPLICATE:
        return alike
    short, longer = sorted((one, other), key=lambda wording: len(wording.text))
    if len(short.text) > _MAX_TERMS_IN_A_STATEMENT:
        return 0
    pairs = [(short.text, statement) for statement in longer.statements] + [(one.description, other.description)]
    return max((_dice(*pair) for pair in pairs if _is_rewording(*sorted(pair, key=len))), default=0)


def _is_rewording(shorter: tuple[str, ...], longer: tuple[str, ...]) -> bool:
    """Two notes on one subject share its name, which is one phrase. Two that say the same share other words too."""
    shared = len(set(shorter).intersection(longer))
    if shared < max(_MIN_SHARED_TERMS, _MIN_COVERED * len(shorter)) or _dice(shorter, longer) < _MIN_DICE:
        return False
    merged = _longest_shared_phrase(shorter, longer) - 1
    has_other_words = shared - merged > 1 or shared == len(shorter)
    return has_other_words and shared - merged >= _MIN_COVERED_BEYOND_SUBJECT * (len(shorter) - merged)


def _longest_shared_phrase(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    adjacent = set(zip(other, other[1:]))
    longest = length = 1
    for pair in zip(one, one[1:]):
        length = length + 1 if pair in adjacent else 1
        longest = max(longest, length)
    return longest


def _dice(one: tuple[str, ...], other: tuple[str, ...]) -> float:
    return round(2 * len(set(one).intersection(other)) / max(1, len(one) + len(other)), 2)


def _terms(text: str) -> tuple[str, ...]:
    return tuple(map(sys.intern, dict.fromkeys(tokenize(text))))
