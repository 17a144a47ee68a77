"""Whether two notes say much the same, as far as their words can tell."""

from __future__ import annotations

import sys

from memory.notes.note import Note
from memory.text.tokens import tokenize

# The share of their terms that two texts must have in common (Dice's coefficient) to be near-duplicates.
NEAR_DUPLICATE = 0.6
# A rewording may have fewer in common. Longer texts than this share many terms by chance, so are never taken for one.
_MOST_TERMS_IN_A_STATEMENT = 40
_FEWEST_SHARED_TERMS = 3
_LEAST_DICE = 0.4
# The share of the shorter statement's terms that the other must have; and the same with their subject as one term.
_LEAST_COVERED, _LEAST_COVERED_BEYOND_SUBJECT = 0.6, 0.5


class Wording:
    """A note's distinct terms, in order. They are tuples of shared strings, since a large store's are held at once."""

    def __init__(self, note: Note) -> None:
        self.body, self.description = _terms(note.body), _terms(note.description)
        self.text = self.body if note.text == note.body else tuple(dict.fromkeys(self.description + self.body))

    @property
    def statements(self) -> set[tuple[str, ...]]:
        parts = (self.text, self.body, self.description)
        return {terms for terms in parts if _FEWEST_SHARED_TERMS <= len(terms) <= _MOST_TERMS_IN_A_STATEMENT}


def resemblance(one: Wording, other: Wording) -> float:
    """Dice's coefficient if the notes are worded alike, or one is short and rewords the other; else 0."""
    alike = max(_dice(one.text, other.text), _dice(one.body, other.body))
    if alike >= NEAR_DUPLICATE:
        return alike
    short, longer = sorted((one, other), key=lambda wording: len(wording.text))
    if len(short.text) > _MOST_TERMS_IN_A_STATEMENT:
        return 0
    pairs = [(short.text, statement) for statement in longer.statements] + [(one.description, other.description)]
    return max((_dice(*pair) for pair in pairs if _is_rewording(*sorted(pair, key=len))), default=0)


def _is_rewording(shorter: tuple[str, ...], longer: tuple[str, ...]) -> bool:
    """Two notes on one subject share its name, which is one phrase. Two that say the same share other words too."""
    shared = len(set(shorter).intersection(longer))
    if shared < max(_FEWEST_SHARED_TERMS, _LEAST_COVERED * len(shorter)) or _dice(shorter, longer) < _LEAST_DICE:
        return False
    merged = _longest_shared_phrase(shorter, longer) - 1
    has_other_words = shared - merged > 1 or shared == len(shorter)
    return has_other_words and shared - merged >= _LEAST_COVERED_BEYOND_SUBJECT * (len(shorter) - merged)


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
