"""Ranking in two stages: FTS5's BM25 finds a shortlist, and BM25F orders it."""

from __future__ import annotations

import sqlite3

from memory.search.bm25f import HEAD_FIELDS, Match, Scorer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.search.query import Query

SHORTLIST = 30
# FTS5 scores every note that has any term, so in a large store only the rarer terms pick the shortlist.
# Their matches may add up to half the number of notes, within these bounds.
POSTINGS_BUDGET = (1500, 10_000)

_WEIGHTS = ", ".join(str(weight) for weight, _ in HEAD_FIELDS)
_FIRST_STAGE = f"SELECT rowid FROM search WHERE search MATCH ? ORDER BY bm25(search, {_WEIGHTS}, 1) LIMIT ?"


def rank(db: sqlite3.Connection, query: Query, limit: int) -> tuple[Scorer, list[tuple[int, Match]]]:
    """At least `limit` matches if there are so many, the best first, each with its note's row."""
    note_count, mean_length = db.execute("SELECT searchable, mean_length FROM progress").fetchone()
    count_notes = "SELECT count(*) FROM search WHERE search MATCH ?"
    frequencies = {term: db.execute(count_notes, (f'"{term}"',)).fetchone()[0] for term in query.weights}
    scorer = Scorer(query, frequencies, note_count, mean_length)
    searched = {term: frequencies[term] for term in scorer.terms}
    shortlist = _shortlist(db, searched, note_count, max(SHORTLIST, limit + SHORTLIST // 3))
    listed = ",".join(map(str, shortlist))
    # Of equal matches the newest file's comes first.
    rows = db.execute(f"SELECT terms.* FROM terms JOIN notes USING (note) WHERE note IN ({listed}) ORDER BY file DESC")
    matches = [(row, scorer.match(fields)) for row, *fields in rows]
    return scorer, sorted(matches, key=lambda pair: -pair[1].score)


def _shortlist(db: sqlite3.Connection, frequencies: dict[str, int], note_count: int, limit: int) -> list[int]:
    budget = min(max(note_count // 2, POSTINGS_BUDGET[0]), POSTINGS_BUDGET[1])
    chosen: list[str] = []
    postings = 0
    for term, frequency in frequencies.items():
        if not chosen or postings + frequency <= budget:
            chosen.append(f'"{term}"')
            postings += frequency
    return [row for (row,) in db.execute(_FIRST_STAGE, (" OR ".join(chosen), limit))] if chosen else []
