"""Without a judge: whether a match is good enough for a full note, for a hint, or for neither."""

from __future__ import annotations

from math import log2, log10, sqrt

from memory.index.query import without_locators
from memory.recall.result import FULL, HINT, Candidate, Choice, Found, Outcome
from memory.text.words import is_common

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.config import Config
    from memory.index.query import Query
    from memory.index.rank import Match
    from memory.library import Library
    from memory.notes.note import Note

# What any note scores by chance is read from the fifth best.
BACKGROUND_RANK, BACKGROUND_SHARE = 5, 0.5
# Cubed, so that it helps only a note that has nearly every term, as with a prompt of one word.
COVERAGE_BONUS = 0.3
# The best chance match grows with the store. Past this many notes, each tenfold costs so much confidence.
SMALL_STORE, COST_OF_TENFOLD = 100, 0.13

PLACES_FOR_FULL_NOTES, PLACES_FOR_HINTS = 2, 3
SHARE_OF_BEST = 0.7
# The threshold for a hint, as a share of `retrieval.min_confidence`, which is the one for a full note.
HINT_SHARE = 0.66
# A hint at a log's entry needs 3 matching terms: 2 match by chance.
TERMS_FOR_AN_ENTRYS_HINT = 3

# Nobody asked for a note after a failure, so its threshold is this much of the one for a prompt.
FAILURE_SHARE = 1.05
# In a tiny store every word looks rare. Unless the note has most of the query, the threshold starts this much higher,
# and falls with each doubling.
MOST_OF_THE_QUERY = 0.75
TINY_STORE, TINY_STORE_FACTOR, DROP_PER_DOUBLING = 5, 1.6, 0.15
# A note whose description or cue quotes the error was written for it, whatever else the output says.
QUOTED_SHARE = 0.5


def candidates_among(matches: list[tuple[Note, Match]], mass: float, note_count: int) -> list[Candidate]:
    """The matches come best first. `mass` is the sum of the squared strengths of the query's words."""
    size_cost = COST_OF_TENFOLD * log10(max(1, note_count / SMALL_STORE))
    candidates = []
    for place, (note, match) in enumerate(matches):
        # No repository's note outranks the user's own: one that would counts as the worst of those found.
        is_own = not note.store.from_repository
        ahead = [rival.score for other, rival in matches[:place] if not (is_own and other.store.from_repository)]
        scores = ahead + [rival.score for _, rival in matches[place:]] + [matches[-1][1].score] * (place - len(ahead))
        background = scores[BACKGROUND_RANK - 1] if len(scores) >= BACKGROUND_RANK else 0.0
        lead = (match.score - BACKGROUND_SHARE * background) / sqrt(mass)
        confidence = lead + COVERAGE_BONUS * match.coverage**3 - size_cost
        candidates.append(Candidate(note, match, confidence, len(ahead), match.score / scores[0]))
    return candidates


def gate(found: Found, config: Config) -> list[Choice]:
    threshold = config["retrieval.min_confidence"]
    return [_choice(candidate, _outcome(candidate, found.query, threshold)) for candidate in found.candidates]


def gate_failure(found: Found, output: str, library: Library) -> list[Choice]:
    """The one note that plainly explains the error, or none. The user's own go first."""
    from memory.text.error_output import error_lines, is_quoted

    error, for_a_prompt = without_locators("\n".join(error_lines(output))), library.config["retrieval.min_confidence"]
    doublings = log2(max(1, library.count() / TINY_STORE))
    choices: list[Choice] = []
    for candidate in sorted(found.candidates, key=lambda candidate: candidate.note.store.from_repository):
        note, threshold = candidate.note, FAILURE_SHARE * for_a_prompt
        if candidate.confidence >= QUOTED_SHARE * for_a_prompt and is_quoted(
            error, [note.summary, *note.all_cues, *note.keywords]
        ):
            threshold = QUOTED_SHARE * for_a_prompt
        elif candidate.match.coverage < MOST_OF_THE_QUERY:
            threshold *= max(1, TINY_STORE_FACTOR - DROP_PER_DOUBLING * doublings)
        if candidate.confidence < threshold:
            outcome = Outcome("unsure", f"{threshold:.2g}")
        else:
            outcome = Outcome("too many", 1) if any(choice.outcome == FULL for choice in choices) else FULL
        choices.append(_choice(candidate, outcome))
    return choices


def _outcome(candidate: Candidate, query: Query, threshold: float) -> Outcome:
    match = candidate.match
    if candidate.confidence < HINT_SHARE * threshold:
        return Outcome("unsure", f"{HINT_SHARE * threshold:.2g}")
    if candidate.place >= PLACES_FOR_HINTS:
        return Outcome("behind")
    # Any body has common words, and any description has one. A name, a tag or a cue makes it the note's subject.
    is_in_passing = len(match.head_terms) < 2 and not match.label_terms
    if is_in_passing and all(is_common(query.words[term]) for term in match.terms):
        return Outcome("common")
    is_leading = candidate.place < PLACES_FOR_FULL_NOTES and candidate.share_of_best >= SHARE_OF_BEST
    if is_leading and candidate.confidence >= threshold:
        return FULL
    return Outcome("weak") if candidate.note.anchor and len(match.terms) < TERMS_FOR_AN_ENTRYS_HINT else HINT


def _choice(candidate: Candidate, outcome: Outcome) -> Choice:
    return Choice(candidate.note, outcome, candidate.match.score, candidate.confidence, candidate.match.terms)
