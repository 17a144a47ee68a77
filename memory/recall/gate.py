"""Whether a match is good enough to give without a judge."""

from __future__ import annotations

from memory.notes.reasons import INJECTED, Reason

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.config import Config
    from memory.recall.need import Outcomes, Pool
    from memory.search.bm25f import Match
    from memory.search.index import Entry

# What any note scores by chance is read from the fifth best.
BACKGROUND_RANK = 5
BACKGROUND_SHARE = 0.5
# A long prompt matches more by chance, but a note need not answer all of it.
MASS_EXPONENT = 0.4
MASS_FLOOR = 0.3
# Cubed, so that it helps only a note that has nearly every term, as with a prompt of one word.
COVERAGE_BONUS = 0.3
SHARE_OF_BEST = 0.7


def confidence(match: Match, rivals: list[float], mass: float) -> float:
    """How far the match stands out, for a query of this size. It is no probability: a strong match passes 1."""
    background = rivals[BACKGROUND_RANK - 1] if len(rivals) >= BACKGROUND_RANK else 0.0
    lead = (match.score - BACKGROUND_SHARE * background) / float((mass + MASS_FLOOR) ** MASS_EXPONENT)
    return lead + COVERAGE_BONUS * match.coverage**3


def rivals_of(entry: Entry, match: Match, found: list[tuple[Entry, Match]]) -> list[float]:
    """The scores that a note is measured against, its own included. No repository's note outranks the user's own."""
    is_own = not entry.store.from_repository
    return [
        rival.score
        for other, rival in found
        if not (is_own and other.store.from_repository and rival.score > match.score)
    ]


def rate(pool: Pool, config: Config) -> Outcomes:
    found, least = [(each.entry, each.match) for each in pool.candidates], config["retrieval.min_confidence"]
    outcomes = {}
    for each in pool.candidates:
        if each.confidence < least:
            outcomes[each] = Reason("unsure", f"{least:g}")
        elif each.match.score < SHARE_OF_BEST * rivals_of(each.entry, each.match, found)[0]:
            outcomes[each] = Reason("behind")
        else:
            outcomes[each] = INJECTED
    return outcomes
