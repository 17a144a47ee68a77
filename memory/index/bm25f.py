"""BM25F on a fixed scale: pure arithmetic.

FTS5's own score cannot be gated: it is about 0 for any term in a store of two notes, and one length serves all
its fields, so a long body drowns a matching title.
"""

from __future__ import annotations

from math import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from memory.index.query import Query

MAX_TERMS = 48
# For the name, description, tags and cues: the weight of a term, and how many terms get it in full. Past that they
# share it, so that stuffing a field gains nothing.
HEAD_FIELDS = ((2.0, 30), (2.0, 100), (2.0, 50), (4.0, 50))
MOST_REPEATS_IN_A_HEAD_FIELD = 5
SATURATION = 4.0
LENGTH_NORMALISATION = 0.9
# In a store of one-liners, a word in a body says nearly as much as one in a description.
ONE_LINER_TERMS = 30
ONE_LINER_BODY_WEIGHT = 1.9
PAIR_BONUS = 0.25
NAME_BONUS = 0.5
BODY_COVERAGE = 0.5
# `macOS` gives three terms, but is one word. Its best term counts in full, and the others for this much.
SAME_WORD_SHARE = 0.25
# Rarity is judged as if the store had this many more notes, which steadies it in a small one.
PRIOR_NOTES = 20


class Match:
    def __init__(self, score: float, coverage: float, terms: list[str], head_terms: Sequence[str] = ()) -> None:
        # The terms that the note has, and those of them that are in its name, description, tags or cues.
        self.score, self.terms, self.head_terms = score, terms, head_terms
        # The share of the query that the note has, from 0 to 1.
        self.coverage = coverage
        # Whether its name, tags or cues have any of them.
        self.is_labelled = False
        # Whether its cues have all of them, or its head has two side by side as the query does.
        self.is_worded_alike = False


class Scorer:
    """One query against one store, of which it is told how many notes have each term, and their mean length."""

    def __init__(self, query: Query, frequencies: dict[str, int], note_count: int, mean_length: float) -> None:
        # For each language of the notes but English, what the terms are in it.
        self.forms: dict[str, dict[str, str]] = {}
        self._mean_length = max(mean_length, ONE_LINER_TERMS)
        self._max_body_weight = ONE_LINER_BODY_WEIGHT if mean_length < ONE_LINER_TERMS else float("inf")
        rarities = {term: rarity(count, note_count) for term, count in frequencies.items()}
        strengths = {term: weight * rarities[term] for term, weight in query.weights.items()}
        known = sorted((term for term in strengths if frequencies[term]), key=lambda term: -strengths[term])
        # The terms searched for, strongest first, each with its weight times its rarity.
        self.terms = {term: strengths[term] for term in known[:MAX_TERMS]}
        # Words that no note has still count here: they show that the prompt is about something else.
        unknown = {term: strengths[term] * _foreignness(term) for term in strengths if not frequencies[term]}
        strongest = dict(sorted({**self.terms, **unknown}.items(), key=lambda item: -item[1])[:MAX_TERMS])
        words: dict[str, list[str]] = {}
        for term in {**self.terms, **strongest}:
            words.setdefault(query.typed.get(term, term), []).append(term)
        self._compounds = [terms for terms in words.values() if len(terms) > 1]
        counted = self._by_word(strongest)
        self.mass = sum(strength * strength for strength in counted)
        self._total = sum(counted)
        self._pairs = [
            (first, second, PAIR_BONUS * weight * (rarities[first] + rarities[second]) / 2)
            for (first, second), weight in query.pairs.items()
            if first in self.terms and second in self.terms and not _are_one_word(query, first, second)
        ]

    def match(self, fields: Sequence[str], forms: dict[str, str] | None = None) -> Match:
        """Name, description, tags, cues and body: each a line of terms with a space around every one.

        `forms` has what the query's terms are in the note's language.
        """
        forms = forms or {}
        *head, body = fields
        whole_head, (name, _, tags, cues) = "".join(head), head
        length = 1 - LENGTH_NORMALISATION + LENGTH_NORMALISATION * body.count(" ") / self._mean_length
        body_weight = min(1 / length, self._max_body_weight)
        named, cued, is_labelled = 0, 0, False
        scores, covered, shares, head_terms = {}, {}, {}, []
        for term, strength in self.terms.items():
            word = f" {forms.get(term, term)} "
            count, head_share = body.count(word) * body_weight, 0.0
            is_in_body = count > 0
            if word in whole_head:
                head_count, head_share = _in_head(word, head)
                count += head_count
                named += word in name
                cued += word in cues
                is_labelled |= word in name or word in tags or word in cues
                head_terms.append(term)
            elif not is_in_body:
                continue
            scores[term] = strength * count / (count + SATURATION)
            covered[term] = strength * max(head_share, BODY_COVERAGE if is_in_body else 0.0)
            shares[term] = 1.0 if is_in_body else head_share
        score, has_phrase = sum(self._by_word(scores)), False
        for first, second, bonus in self._pairs:
            if first in shares and second in shares:
                pair = f" {forms.get(first, first)} {forms.get(second, second)} "
                has_phrase |= pair in whole_head
                if pair in whole_head or pair in body:
                    score += bonus * min(shares[first], shares[second])
        score *= 1 + NAME_BONUS * named / max(1, name.count(" ") - 1)
        match = Match(score, min(1.0, sum(self._by_word(covered)) / self._total), list(shares), head_terms)
        match.is_labelled, match.is_worded_alike = is_labelled, has_phrase or cued == len(shares)
        return match

    def _by_word(self, values: dict[str, float]) -> list[float]:
        """From a value for each term, which it uses up, one for each typed word."""
        merged = []
        for terms in self._compounds:
            if each := [values.pop(term) for term in terms if term in values]:
                merged.append(SAME_WORD_SHARE * sum(each) + (1 - SAME_WORD_SHARE) * max(each))
        return [*merged, *values.values()]


def _are_one_word(query: Query, first: str, second: str) -> bool:
    """As `mac` and `os` are in `macOS`. Their being side by side is no further evidence."""
    typed = query.typed.get(first, "")
    return typed == query.typed.get(second) and typed.isalnum() and typed.isascii()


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


def _foreignness(term: str) -> float:
    """Most character pairs of a script without spaces straddle two words, so their absence says little."""
    if term.isascii():
        return 1.0
    from memory.text.scripts import is_unspaced

    return 0.3 if is_unspaced(term) else 1.0
