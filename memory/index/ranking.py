"""Ranking in two stages: FTS5's BM25 finds a shortlist, and BM25F orders it."""

from __future__ import annotations

import sqlite3

from memory.index.bm25f import HEAD_FIELDS, Match, Scorer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.index.query import Query

# The shortlist has twice as many notes as are wanted, within these.
SMALLEST_SHORTLIST, MOST_SPARE = 20, 15
# FTS5 scores every note that has any term, so in a large store only the rarer terms pick the shortlist. Their
# matches may add up to half the number of notes, within these bounds. A note needs one of the rarest, whose matches
# may add up to a third of that.
FEWEST_POSTINGS, MOST_POSTINGS = 500, 10_000
REQUIRED_SHARE = 1 / 3

# A note's row number tells its circle, since FTS5 searches a range of rows cheaply. The inner circle is the project's
# stores, and the outer one the global store and those outside the project.
INNER, OUTER, EVERYWHERE = range(1, 2**32), range(2**32, 2**33), range(1, 2**33)
# The inner circle starts with the repository's notes. From this row on all are the user's own.
FIRST_OWN_ROW = 2**31

_WEIGHTS = ", ".join(str(weight) for weight, _ in HEAD_FIELDS)
_BEST_FIRST = f"ORDER BY bm25(search, {_WEIGHTS}, 1) LIMIT ?"
_TERMS = "SELECT file, language, terms.* FROM terms JOIN notes USING (note) WHERE note = ?"
_STATISTICS = (
    "SELECT total(notes), total(length), ifnull(group_concat(languages), '') FROM circles WHERE start BETWEEN ? AND ?"
)


def rank(
    db: sqlite3.Connection, query: Query, limit: int, circle: range = EVERYWHERE
) -> tuple[Scorer, list[tuple[int, Match]]]:
    """At least `limit` matches if there are so many, the best first, each with its note's row."""
    # Bounds that rule nothing out would still add a third to each count.
    within = "" if circle == EVERYWHERE else f" AND rowid BETWEEN {circle[0]} AND {circle[-1]}"
    matching = "FROM search WHERE search MATCH ?" + within
    notes, length, named = db.execute(_STATISTICS, (circle[0], circle[-1])).fetchone()
    languages, note_count = set(named.split(",")) - {"", "ru"}, int(notes)
    forms: dict[str, dict[str, str]] = {}
    if languages:
        from memory.text.languages.readings import filler_among, readings

        query = query if query.language else query.without(filler_among(query.words, languages))
        forms = {language: readings(query.words, query.typed, language) for language in languages}
    phrases = {
        term: " OR ".join(f'"{form}"' for form in {term, *(each.get(term, term) for each in forms.values())})
        for term in query.weights
    }
    frequencies = {
        term: db.execute(f"SELECT count(*) {matching}", (phrase,)).fetchone()[0] for term, phrase in phrases.items()
    }
    scorer = Scorer(query, frequencies, note_count, length / max(1, note_count))
    scorer.forms = forms
    searched = _expression({phrases[term]: frequencies[term] for term in scorer.terms}, note_count)
    size = max(SMALLEST_SHORTLIST, limit + min(limit, MOST_SPARE))
    shortlist = db.execute(f"SELECT rowid {matching} {_BEST_FIRST}", (searched, size)).fetchall() if searched else ()
    rows = (db.execute(_TERMS, row).fetchone() for row in shortlist)
    matches = [(scorer.match(fields, forms.get(language)), file, row) for file, language, row, *fields in rows]
    # Of equal matches the newest file's comes first.
    matches.sort(key=lambda each: (-each[0].score, -each[1], each[2]))
    return scorer, [(row, match) for match, _, row in matches]


def _expression(frequencies: dict[str, int], note_count: int) -> str:
    """The phrases come strongest first."""
    budget = min(note_count / 2, MOST_POSTINGS)
    scored, required = (_within(max(each, FEWEST_POSTINGS), frequencies) for each in (budget, budget * REQUIRED_SHARE))
    return scored if scored == required else f"({required}) AND ({scored})"


def _within(budget: float, frequencies: dict[str, int]) -> str:
    chosen: list[str] = []
    for phrase, frequency in frequencies.items():
        if not chosen or frequency <= budget:
            chosen.append(phrase)
            budget -= frequency
    return " OR ".join(chosen)
