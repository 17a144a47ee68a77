"""A search's match, with the signs that the gate weighs."""

from __future__ import annotations

from memory.index.bm25f import Match
from memory.notes.note import Note


class Candidate:
    def __init__(self, entry: Note, match: Match, confidence: float) -> None:
        self.entry, self.match, self.confidence = entry, match, confidence
        self.rivals = [match.score]
        self.words = self.telling_words = 0

    @property
    def is_best(self) -> bool:
        return self.match.score == self.rivals[0]
