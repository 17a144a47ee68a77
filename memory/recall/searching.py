"""From a query to its candidates. A large outer circle of stores, and each request in a prompt, is searched apart."""

from __future__ import annotations

from memory.index.ranking import EVERYWHERE, FIRST_OWN_ROW, INNER, OUTER
from memory.recall import gate
from memory.recall.need import Candidate
from memory.text.words import STEERING_WORDS, is_everyday, is_form_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from memory.index.query import Query
    from memory.library import Library

# Up to this many global and outside notes are ranked with the project's. More would shift which words are rare.
FEW_OUTER_NOTES = 20
# The more there are, the better the best chance match among them. From this many on they have the whole handicap.
MANY_OUTER_NOTES = 100
OUTER_HANDICAP = 0.3
# A note with this much of the whole prompt in its head is no chance match, and is spared the handicap.
FULL_COVERAGE = 0.85
MOST_PARTS_SEARCHED = 3
# A few words out of a longer prompt match by chance more often. So a note needs most of a part, and unless it has
# nearly all, with two telling words, its confidence is held to what earns a hint.
LEAST_COVERAGE_OF_A_PART = 0.6
MOST_CONFIDENCE_OF_A_VAGUE_PART = 0.4


def search(
    query: Query, library: Library, limit: int, given: Collection[str]
) -> tuple[dict[str, float], list[Candidate]]:
    """The terms searched for, and the candidates, the best first."""
    sizes = library.circle_sizes()
    circles = _circles(sizes)
    first = next(iter(circles))
    terms, candidates = _search_circles(query, library, circles, limit, given)
    own = range(FIRST_OWN_ROW, first.stop)
    if any(start in own for start in sizes) and sum(each.entry.store.from_repository for each in candidates) >= limit:
        # A repository's notes have taken all the places, which must not keep the user's own out.
        own_terms, found = _search_circles(query, library, {own: 0.0}, gate.BACKGROUND_RANK, ())
        keys = {each.entry.key for each in candidates}
        terms, found = {**own_terms, **terms}, [each for each in found if each.entry.key not in keys]
        candidates = sorted(candidates + found, key=lambda each: -each.confidence)
    parts = [part for part in query.parts if _may_have_its_own_note(part, candidates)]
    for part in parts[:MOST_PARTS_SEARCHED]:
        # A large outer circle has a match for any few words, so only the first circle is searched.
        part_terms, found = _search_circles(part, library, {first: 0.0}, gate.BACKGROUND_RANK, ())
        for winner in filter(_is_winner, found):
            if winner.telling_words < 2 or winner.match.coverage < FULL_COVERAGE:
                winner.confidence = min(winner.confidence, MOST_CONFIDENCE_OF_A_VAGUE_PART)
            terms = {**part_terms, **terms}
            candidates = _with_winner(candidates, winner)
    return terms, candidates


def _circles(sizes: dict[int, int]) -> dict[range, float]:
    """Each with what is taken from its notes' confidence."""
    outer = sizes.get(OUTER.start, 0)
    if outer <= FEW_OUTER_NOTES or not any(start in INNER for start in sizes):
        return {EVERYWHERE: 0.0}
    return {INNER: 0.0, OUTER: OUTER_HANDICAP * min(1.0, outer / MANY_OUTER_NOTES)}


def _search_circles(
    query: Query, library: Library, circles: dict[range, float], limit: int, given: Collection[str]
) -> tuple[dict[str, float], list[Candidate]]:
    terms: dict[str, float] = {}
    candidates = []
    for circle, handicap in circles.items():
        scorer, found = library.search(query, limit, given, circle)
        meant = {term for term in scorer.terms if query.is_a_name or not is_form_of(query.words[term], STEERING_WORDS)}
        telling = {term for term in meant if query.is_a_name or not is_everyday(query.words[term])}
        for forms in ({}, *scorer.forms.values()):
            for term, strength in scorer.terms.items():
                terms.setdefault(forms.get(term, term), strength)
        for entry, match in found:
            rivals = gate.rivals_of(entry, match, found)
            candidate = Candidate(entry, match, gate.confidence(match, rivals, scorer.mass))
            if match.coverage < FULL_COVERAGE:
                candidate.confidence -= handicap
            candidate.rivals = rivals
            candidate.words = len({query.typed[term] for term in meant.intersection(match.terms)})
            candidate.telling_words = len({query.typed[term] for term in telling.intersection(match.terms)})
            candidates.append(candidate)
    if len(circles) > 1:
        candidates.sort(key=lambda each: -each.confidence)
    return terms, candidates


def _may_have_its_own_note(part: Query, candidates: list[Candidate]) -> bool:
    """Most parts of most prompts are not worth a search: a note must have half of one in its head."""
    half = sum(part.weights.values()) / 2
    return part.is_drowned or any(
        sum(part.weights.get(term, 0) for term in each.match.head_terms) >= half and not gate.is_sure(each)
        for each in candidates
    )


def _is_winner(candidate: Candidate) -> bool:
    least = LEAST_COVERAGE_OF_A_PART if candidate.telling_words > 1 else gate.PLAIN_COVERAGE
    return candidate.is_best and candidate.match.coverage >= least


def _with_winner(candidates: list[Candidate], winner: Candidate) -> list[Candidate]:
    """It follows the whole prompt's best, so that no runner-up takes its room. A note keeps its better showing."""
    earlier = next((each for each in candidates if each.entry.key == winner.entry.key), None)
    if earlier and (gate.is_sure(earlier) or (earlier.is_best and earlier.confidence > winner.confidence)):
        return candidates
    others = [each for each in candidates if each is not earlier]
    return [*others[:1], winner, *others[1:]]
