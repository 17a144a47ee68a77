"""Ranking in two stages: FTS5's BM25 finds a shortlist, and BM25F on a fixed scale orders it.

FTS5's own score allows no threshold: it is about 0 for any term in a store of two notes, and one length serves all
its fields, so a long body drowns a matching title.
"""

from __future__ import annotations

from math import log

from memory.index import FIRST_PROJECT_ROW, FIRST_REPOSITORY_ROW
from memory.text.words import is_common

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Sequence

    from memory.index.query import Query

MAX_TERMS = 48
# For the name, description, tags and cues: the weight of a term, and how many terms get it in full. Past that they
# share it, so that stuffing a field gains nothing.
HEAD_FIELDS = ((2.0, 30), (2.0, 100), (2.0, 50), (4.0, 50))
MOST_REPEATS_IN_A_HEAD_FIELD = 5
SATURATION = 4.0
# A body is weighed against a fixed length, and not the store's mean, so that one threshold serves every store.
USUAL_BODY_TERMS = 200
LENGTH_NORMALISATION = 0.75
MAX_BODY_WEIGHT = 1.9
PAIR_BONUS = 0.25
NAME_BONUS = 0.5
BODY_COVERAGE = 0.5
# `macOS` gives three terms, but is one word. Its best term counts in full, and the others for this much.
SAME_WORD_SHARE = 0.25
# Rarity is judged as if the store had this many more notes, which steadies it in a small one.
PRIOR_NOTES = 20
_SHORTEST_CODE, _SHORTEST_ID = 4, 6

# The shortlist has twice as many notes as are wanted, within these bounds.
SMALLEST_SHORTLIST, MOST_SPARE = 20, 15
# FTS5 scores every note that has any term, so in a large store only the rarer terms pick the shortlist. Their
# matches may add up to half the number of notes, within these bounds. A note needs one of the rarest, whose matches
# may add up to a third of that.
FEWEST_POSTINGS, MOST_POSTINGS = 500, 10_000
REQUIRED_SHARE = 1 / 3
MINOR_WEIGHT = 0.25

_WEIGHTS = ", ".join(str(weight) for weight, _ in HEAD_FIELDS)
_SHORTLIST = f"SELECT rowid FROM search WHERE search MATCH ? {{}} ORDER BY bm25(search, {_WEIGHTS}, 1) LIMIT ?"
_TERMS = "SELECT file, terms.* FROM terms JOIN notes USING (note) WHERE note = ?"


class Match:
    def __init__(self, score: float, coverage: float, terms: list[str], is_in_passing: bool) -> None:
        self.score = score
        # The share of the query that the note has, from 0 to 1, and those terms.
        self.coverage, self.terms = coverage, terms
        # No term is in the note's name, tags or cues, and at most one is in its description.
        self.is_in_passing = is_in_passing


class Scorer:
    """One query against one store, of which it is told how many notes have each term."""

    def __init__(
        self, query: Query, frequencies: dict[str, int], note_count: int, forms: dict[str, dict[str, str]]
    ) -> None:
        # For each language of the notes but English, what the terms are in it.
        self.forms, self.note_count = forms, note_count
        rarities = {term: rarity(count, note_count) for term, count in frequencies.items()}
        strengths = {term: query.weights[term] * rarities[term] for term in frequencies}
        known = sorted((term for term in strengths if frequencies[term]), key=lambda term: -strengths[term])
        # The terms searched for, strongest first, each with its weight times its rarity.
        self.terms = {term: strengths[term] for term in known[:MAX_TERMS]}
        # Words that no note has still count here: they show that the prompt is about something else.
        has_code = any(_is_code(term) and query.weights[term] == 1 for term in self.terms)
        unknown = {
            term: strengths[term] * _weight_if_unknown(query.words[term], has_code)
            for term in strengths
            if not frequencies[term]
        }
        strongest = dict(sorted({**self.terms, **unknown}.items(), key=lambda item: -item[1])[:MAX_TERMS])
        words: dict[str, list[str]] = {}
        for term in {**self.terms, **strongest}:
            words.setdefault(query.typed[term], []).append(term)
        self._compounds = [terms for terms in words.values() if len(terms) > 1]
        counted = self._by_word(strongest)
        self.mass = sum(strength * strength for strength in counted)
        self._total = sum(counted)
        self._pairs = [
            (first, second, PAIR_BONUS * weight * (rarities[first] + rarities[second]) / 2)
            for (first, second), weight in query.pairs.items()
            if first in self.terms and second in self.terms and not _are_one_word(query, first, second)
        ]

    def match(self, fields: Sequence[str], language: str = "") -> Match:
        """Name, description, tags, cues and body: each a line of terms with a space around every one."""
        forms = self.forms.get(language, {})
        *head, body = fields
        name, _, tags, cues = head
        whole_head, labels = "".join(head), name + tags + cues
        length = 1 - LENGTH_NORMALISATION + LENGTH_NORMALISATION * body.count(" ") / USUAL_BODY_TERMS
        body_weight = min(1 / length, MAX_BODY_WEIGHT)
        named = in_head = labelled = 0
        scores, covered, shares = {}, {}, {}
        for term, strength in self.terms.items():
            word = f" {forms.get(term, term)} "
            count, head_share = body.count(word) * body_weight, 0.0
            is_in_body = count > 0
            if word in whole_head:
                head_count, head_share = _in_head(word, head)
                count += head_count
                named += word in name
                labelled += word in labels
                in_head += 1
            elif not is_in_body:
                continue
            scores[term] = strength * count / (count + SATURATION)
            covered[term] = strength * max(head_share, BODY_COVERAGE if is_in_body else 0.0)
            shares[term] = 1.0 if is_in_body else head_share
        score = sum(self._by_word(scores))
        for first, second, bonus in self._pairs:
            if first in shares and second in shares:
                pair = f" {forms.get(first, first)} {forms.get(second, second)} "
                if pair in whole_head or pair in body:
                    score += bonus * min(shares[first], shares[second])
        score *= 1 + NAME_BONUS * named / max(1, name.count(" ") - 1)
        coverage = min(1.0, sum(self._by_word(covered)) / self._total)
        return Match(score, coverage, list(shares), is_in_passing=in_head < 2 and not labelled)

    def _by_word(self, values: dict[str, float]) -> list[float]:
        """From a value for each term, which it uses up, one for each typed word."""
        merged = []
        for terms in self._compounds:
            if parts := [values.pop(term) for term in terms if term in values]:
                merged.append(SAME_WORD_SHARE * sum(parts) + (1 - SAME_WORD_SHARE) * max(parts))
        return [*merged, *values.values()]


def _are_one_word(query: Query, first: str, second: str) -> bool:
    """As `mac` and `os` are in `macOS`. Their being side by side is no further evidence."""
    typed = query.typed[first]
    return typed == query.typed[second] and typed.isalnum() and typed.isascii()


def _in_head(word: str, head: Sequence[str]) -> tuple[float, float]:
    """Its weighted count, and the largest share that it has of a field's weight."""
    count = best_share = 0.0
    for line, (weight, in_full) in zip(head, HEAD_FIELDS):
        if word in line:
            share = min(1.0, in_full / line.count(" "))
            count += weight * share * min(line.count(word), MOST_REPEATS_IN_A_HEAD_FIELD)
            best_share = max(best_share, share)
    return count, best_share


def rarity(frequency: int, note_count: int) -> float:
    """Inverse document frequency, scaled so that a term in one note has 1 in a store of any size."""
    size = note_count + PRIOR_NOTES + 1
    return log(size / (max(frequency, 1) + 0.5)) / log(size / 1.5)


def _is_code(term: str) -> bool:
    """An error code, a version, or a name such as ed25519."""
    return len(term) >= _SHORTEST_CODE and term.isascii() and any(map(str.isdigit, term))


def _weight_if_unknown(word: str, has_code: bool) -> float:
    """How surely a word that no note has shows another subject."""
    if not word.isascii():
        from memory.text.languages import is_unspaced

        # Most character pairs of a script without spaces straddle two words.
        return 0.3 if is_unspaced(word) else 1.0
    if len(word) >= _SHORTEST_ID and not word.strip("0123456789abcdefx") and not word.isalpha():
        # A hash or an id.
        return 0.0
    # Beside a code that some note has, common words only frame the question.
    return 0.0 if has_code and is_common(word) else 1.0


def rank(db: sqlite3.Connection, query: Query, limit: int, own: int, outside: bool) -> tuple[Scorer, dict[int, Match]]:
    """Matches by row, the best first: at least `limit` if there are so many, and at least `own` of the user's own.

    Without `outside`, the ranking is as if there were no outside notes.
    """
    live, live_outside, named = db.execute("SELECT live, live_outside, languages FROM progress").fetchone()
    note_count, within = (live, "") if outside else (live - live_outside, f" AND rowid > {FIRST_PROJECT_ROW}")
    languages = set(named.split(",")) - {"", "ru"}
    forms: dict[str, dict[str, str]] = {}
    filler: set[str] = set()
    if languages:
        from memory.text.languages import filler_among

        filler = set() if query.language else filler_among(query.words, languages)
        forms = {language: query.forms_in(language) for language in languages}
    phrases = {
        term: " OR ".join(f'"{form}"' for form in {term, *(terms.get(term, term) for terms in forms.values())})
        for term in query.weights
        if term not in filler
    }
    count = "SELECT count(*) FROM search WHERE search MATCH ?" + within
    frequencies = {term: db.execute(count, (phrase,)).fetchone()[0] for term, phrase in phrases.items()}
    scorer = Scorer(query, frequencies, note_count, forms)
    size = max(SMALLEST_SHORTLIST, limit + min(limit, MOST_SPARE))
    # FTS5 weighs all terms alike, so the minor ones help to pick the shortlist only if the others cannot fill it.
    major = [term for term in scorer.terms if query.weights[term] > MINOR_WEIGHT]
    picking = major if sum(frequencies[term] for term in major) >= 2 * size else list(scorer.terms)
    expression = _expression({phrases[term]: frequencies[term] for term in picking}, note_count)
    shortlist = [row for (row,) in db.execute(_SHORTLIST.format(within), (expression, size))] if expression else []
    if len(shortlist) == size and sum(row < FIRST_REPOSITORY_ROW for row in shortlist) < own:
        only_own = _SHORTLIST.format(f"{within} AND rowid < {FIRST_REPOSITORY_ROW}")
        shortlist += [row for (row,) in db.execute(only_own, (expression, own))]
    notes = (db.execute(_TERMS, (row,)).fetchone() for row in set(shortlist))
    matches = [(scorer.match(fields, language), file, row) for file, row, language, *fields in notes]
    # Of equal matches the newest file's comes first.
    matches.sort(key=lambda found: (-found[0].score, -found[1], found[2]))
    return scorer, {row: match for match, _, row in matches}


def _expression(frequencies: dict[str, int], note_count: int) -> str:
    """The phrases come strongest first."""
    budget = min(note_count / 2, MOST_POSTINGS)
    scored, required = (_within(max(most, FEWEST_POSTINGS), frequencies) for most in (budget, budget * REQUIRED_SHARE))
    return scored if scored == required else f"({required}) AND ({scored})"


def _within(budget: float, frequencies: dict[str, int]) -> str:
    chosen: list[str] = []
    for phrase, frequency in frequencies.items():
        if not chosen or frequency <= budget:
            chosen.append(phrase)
            budget -= frequency
    return " OR ".join(chosen)
