"""Ranking in two stages: FTS5's BM25 finds a shortlist, and a BM25F score on a fixed scale orders it.

FTS5's own score cannot be gated: it is about 0 for any term in a store of two notes, and one length serves all
its fields, so a long body drowns a matching title.
"""

from __future__ import annotations

import sqlite3
from math import log

from memory.text.tokens import tokenize

# Each term considered costs a look-up in the index.
MAX_TERMS_CONSIDERED = 400
MAX_TERMS = 48
SHORTLIST = 30
# FTS5 scores every note that has any term, so in a large store only the rarer terms pick the shortlist.
# Their matches may add up to half the number of notes, within these bounds.
POSTINGS_BUDGET = (1500, 10_000)

NAME_WEIGHT, DESCRIPTION_WEIGHT, TAGS_WEIGHT, CUES_WEIGHT = 2.0, 2.0, 2.0, 4.0
SATURATION = 4.0
LENGTH_NORMALISATION = 0.9
# In a store of one-liners, a word in a body says nearly as much as one in a description.
ONE_LINER_TERMS = 30
ONE_LINER_BODY_WEIGHT = 1.9
PAIR_BONUS = 0.25
NAME_BONUS = 0.5
BODY_COVERAGE = 0.5
# Rarity is judged as if the store had this many more notes, which steadies it in a small one.
PRIOR_NOTES = 20

_FIRST_STAGE = (
    "SELECT rowid FROM search WHERE search MATCH ?"
    f" ORDER BY bm25(search, {NAME_WEIGHT}, {DESCRIPTION_WEIGHT}, {TAGS_WEIGHT}, {CUES_WEIGHT}, 1) LIMIT ?"
)


class Query:
    """Terms and pairs of adjacent terms, each with a weight from 0 to 1."""

    def __init__(self, text: str = "") -> None:
        self.weights: dict[str, float] = {}
        self.pairs: dict[tuple[str, str], float] = {}
        self.add(text, 1.0)

    def add(self, text: str, weight: float) -> None:
        """Add the most important text first: terms past the limit are dropped."""
        terms = tokenize(text)
        for term in terms:
            if term in self.weights or len(self.weights) < MAX_TERMS_CONSIDERED:
                self.weights[term] = max(weight, self.weights.get(term, 0))
        for pair in zip(terms, terms[1:]):
            if pair[0] != pair[1] and pair[0] in self.weights and pair[1] in self.weights:
                self.pairs[pair] = max(weight, self.pairs.get(pair, 0))


class Match:
    def __init__(self, file: int, score: float, coverage: float, terms: list[str]) -> None:
        self.file, self.score, self.terms = file, score, terms
        # The share of the query that the note has, from 0 to 1.
        self.coverage = coverage


class Ranking:
    def __init__(self, db: sqlite3.Connection, query: Query, limit: int) -> None:
        note_count, mean_length = db.execute("SELECT searchable, mean_length FROM progress").fetchone()
        self._mean_length = max(mean_length, ONE_LINER_TERMS)
        self._max_body_weight = ONE_LINER_BODY_WEIGHT if mean_length < ONE_LINER_TERMS else float("inf")
        count_notes = "SELECT count(*) FROM search WHERE search MATCH ?"
        frequencies = {term: db.execute(count_notes, (f'"{term}"',)).fetchone()[0] for term in query.weights}
        self._rarity = {term: rarity(count, note_count) for term, count in frequencies.items()}
        strengths = {term: weight * self._rarity[term] for term, weight in query.weights.items()}
        known = sorted((term for term in strengths if frequencies[term]), key=lambda term: -strengths[term])
        # The terms searched for, strongest first, each with its weight times its rarity.
        self.terms = {term: strengths[term] for term in known[:MAX_TERMS]}
        # Words that no note has still count here: they show that the prompt is about something else.
        unknown = [strengths[term] * _foreignness(term) for term in strengths if not frequencies[term]]
        counted = sorted([*self.terms.values(), *unknown], reverse=True)[:MAX_TERMS]
        self.mass = sum(strength * strength for strength in counted)
        self._total = sum(counted)
        self._pairs = [
            (first, second, PAIR_BONUS * weight * (self._rarity[first] + self._rarity[second]) / 2)
            for (first, second), weight in query.pairs.items()
            if first in self.terms and second in self.terms
        ]
        searched = {term: frequencies[term] for term in self.terms}
        files = _shortlist(db, searched, note_count, max(SHORTLIST, limit + SHORTLIST // 3))
        rows = db.execute(f"SELECT * FROM terms WHERE file IN ({','.join(map(str, files))})")
        self.matches = sorted((self._match(*row) for row in rows), key=lambda match: (-match.score, -match.file))

    def _match(self, file: int, name: str, description: str, tags: str, cues: str, body: str) -> Match:
        """Each field is a line of terms with a space around every one. A term twice in a row counts once."""
        head = name + description + tags + cues
        length = 1 - LENGTH_NORMALISATION + LENGTH_NORMALISATION * body.count(" ") / self._mean_length
        body_weight = min(1 / length, self._max_body_weight)
        score = covered = named = 0.0
        found = []
        for term, strength in self.terms.items():
            word = f" {term} "
            count = body.count(word) * body_weight
            if word in head:
                count += DESCRIPTION_WEIGHT * description.count(word) + TAGS_WEIGHT * (word in tags)
                count += CUES_WEIGHT * cues.count(word) + NAME_WEIGHT * (word in name)
                named += word in name
                covered += strength
            elif count:
                covered += strength * BODY_COVERAGE
            else:
                continue
            score += strength * count / (count + SATURATION)
            found.append(term)
        for first, second, bonus in self._pairs:
            if first in found and second in found and any(f" {first} {second} " in line for line in (head, body)):
                score += bonus
        score *= 1 + NAME_BONUS * named / max(1, name.count(" ") - 1)
        return Match(file, score, min(1.0, covered / self._total), found)


def rarity(frequency: int, note_count: int) -> float:
    """Inverse document frequency, scaled so that a term in one note has 1 in a store of any size."""
    size = note_count + PRIOR_NOTES + 1
    return log(size / (max(frequency, 1) + 0.5)) / log(size / 1.5)


def _shortlist(db: sqlite3.Connection, frequencies: dict[str, int], note_count: int, limit: int) -> list[int]:
    budget = min(max(note_count // 2, POSTINGS_BUDGET[0]), POSTINGS_BUDGET[1])
    chosen: list[str] = []
    postings = 0
    for term, frequency in frequencies.items():
        if not chosen or postings + frequency <= budget:
            chosen.append(f'"{term}"')
            postings += frequency
    return [file for (file,) in db.execute(_FIRST_STAGE, (" OR ".join(chosen), limit))] if chosen else []


def _foreignness(term: str) -> float:
    """Most character pairs of a script without spaces straddle two words, so their absence says little."""
    if term.isascii():
        return 1.0
    from memory.text.scripts import is_unspaced

    return 0.3 if is_unspaced(term) else 1.0
