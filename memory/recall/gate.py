"""Whether a match is good enough to inject without a judge."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.recall.trace import Candidate
    from memory.search.ranking import Match, Ranking

# What any note scores by chance is read from the fifth best.
BACKGROUND_RANK = 5
BACKGROUND_SHARE = 0.5
# A long prompt matches more by chance, but a note need not answer all of it.
MASS_EXPONENT = 0.4
MASS_FLOOR = 0.3
# Cubed, so that it helps only a note that has nearly every term, as with a prompt of one word.
COVERAGE_BONUS = 0.3
SHARE_OF_BEST = 0.7


def confidence(match: Match, ranking: Ranking) -> float:
    """How far the match stands out, for a query of this size. It is no probability: a strong match passes 1."""
    background = ranking.matches[BACKGROUND_RANK - 1].score if len(ranking.matches) >= BACKGROUND_RANK else 0.0
    lead = (match.score - BACKGROUND_SHARE * background) / float((ranking.mass + MASS_FLOOR) ** MASS_EXPONENT)
    return lead + COVERAGE_BONUS * match.coverage**3


def objection(candidate: Candidate, ranking: Ranking, min_confidence: float) -> str:
    """Why the gate stays shut, or ""."""
    if candidate.confidence < min_confidence:
        return f"below the gate's confidence of {min_confidence:g}"
    return "far behind the best match" if candidate.match.score < SHARE_OF_BEST * ranking.matches[0].score else ""
