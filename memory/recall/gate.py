"""Without a judge: whether a match is good enough to give whole, as a hint, or not at all."""

from __future__ import annotations

from memory.config import DEFAULTS
from memory.recall.result import FULL, HINT, Choice, Outcome

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from memory.config import Config
    from memory.index.bm25f import Match
    from memory.library import Library
    from memory.notes.note import Note
    from memory.recall.need import Candidate
    from memory.recall.search import Found

# So many candidates are looked at, unless a judge is to see them.
DEPTH = 10
# What any note scores by chance is read from the fifth best.
BACKGROUND_RANK = 5
BACKGROUND_SHARE = 0.5
# A long prompt matches more by chance, but a note need not answer all of it.
MASS_EXPONENT = 0.4
MASS_FLOOR = 0.3
# Cubed, so that it helps only a note that has nearly every term, as with a prompt of one word.
COVERAGE_BONUS = 0.3

# A long prompt piles up confidence in any note on its area, so more than this is no further evidence.
MOST_CONFIDENCE = 0.8
# With few rivals the fifth best says nothing. A chance match scores about this much.
CHANCE_SCORE = 0.5
LEAD_WEIGHT = 0.5
EVIDENCE_FOR_A_NOTE = 1.3
EVIDENCE_FOR_A_HINT = 0.9
CONFIDENCE_FOR_A_HINT = 0.3
# A log tells many stories, and some story has any two words. Following such a hint would open a long file.
WORDS_FOR_AN_ENTRYS_HINT = 3
SHARE_OF_BEST = 0.7
# A third note is seldom right, unless its head has nearly all of the prompt. One that shares only everyday words
# must also have them as a phrase or in its cues.
MOST_NOTES = 2
PLAIN_COVERAGE = 0.75

_SETTING = "retrieval.min_confidence"


def confidence(match: Match, rivals: Sequence[float], mass: float) -> float:
    """How far the match stands out, for a query of this size. It is no probability: a strong match passes 1."""
    lead = (match.score - BACKGROUND_SHARE * _background(rivals)) / float((mass + MASS_FLOOR) ** MASS_EXPONENT)
    return lead + COVERAGE_BONUS * match.coverage**3


def rivals_of(entry: Note, match: Match, found: list[tuple[Note, Match]]) -> list[float]:
    """The scores that a note is measured against, its own included.

    No repository's note outranks the user's own: one that would counts as the worst of those found.
    """
    is_own, worst = not entry.store.from_repository, found[-1][1].score
    scores = (
        worst if is_own and other.store.from_repository and rival.score > match.score else rival.score
        for other, rival in found
    )
    return sorted(scores, reverse=True)


def evidence(candidate: Candidate) -> float:
    """Three signs added up: its confidence, the share of the prompt that it has, and its lead over chance."""
    lead = max(0.0, 1 - max(_background(candidate.rivals), CHANCE_SCORE) / candidate.match.score)
    return min(candidate.confidence, MOST_CONFIDENCE) + candidate.match.coverage + LEAD_WEIGHT * lead


def is_sure(candidate: Candidate, least: float = DEFAULTS[_SETTING]) -> bool:
    match = candidate.match
    if candidate.confidence < least or _is_behind(candidate) or evidence(candidate) < EVIDENCE_FOR_A_NOTE:
        return False
    is_plain = match.coverage >= PLAIN_COVERAGE
    if not candidate.telling_words:
        return is_plain and len(match.head_terms) == len(match.terms) and match.is_worded_alike
    return is_plain or candidate.rivals.index(match.score) < MOST_NOTES


def gate(found: Found, config: Config) -> list[Choice]:
    least = config[_SETTING]
    return [_choice(each, _by_evidence(each, least, least * CONFIDENCE_FOR_A_HINT / 0.5)) for each in found.candidates]


def gate_failure(found: Found, output: str, library: Library) -> list[Choice]:
    """The one note that plainly explains the error, or none."""
    from math import log2

    from memory.text.error_output import is_quoted, telling_lines
    from memory.text.locators import without_locators

    error, choices = without_locators("\n".join(telling_lines(output))), []
    is_taken = False
    for each in sorted(found.candidates, key=lambda each: each.entry.store.from_repository):
        note = each.entry
        least = max(0.75, 1.2 - 0.11 * log2(max(library.count(), 5) / 5))
        if each.confidence >= 0.35 and is_quoted(error, [note.summary, *note.cues, *note.keywords]):
            least = 0.35
        elif each.match.coverage >= PLAIN_COVERAGE:
            least = 0.75
        outcome = (
            Outcome("unsure", f"{least:.2g}")
            if each.confidence < least
            else Outcome("too many", 1)
            if is_taken
            else FULL
        )
        is_taken |= outcome == FULL
        choices.append(_choice(each, outcome))
    return choices


def _choice(candidate: Candidate, outcome: Outcome) -> Choice:
    return Choice(candidate.entry, outcome, candidate.match.score, candidate.confidence, candidate.match.terms)


def _by_evidence(candidate: Candidate, least: float, least_for_a_hint: float) -> Outcome:
    if candidate.confidence < least_for_a_hint:
        return Outcome("unsure", f"{least_for_a_hint:g}")
    is_about_them = len(candidate.match.head_terms) > 1 or candidate.match.coverage >= PLAIN_COVERAGE
    if not candidate.telling_words and (not is_about_them or _is_in_passing(candidate)):
        return Outcome("common")
    if is_sure(candidate, least):
        return FULL
    is_hint = evidence(candidate) >= EVIDENCE_FOR_A_HINT and not _is_stray_entry(candidate)
    return HINT if is_hint else Outcome("weak")


def _is_in_passing(candidate: Candidate) -> bool:
    """Any description may have one everyday word. Only a name, a tag or a cue makes it the subject."""
    return candidate.words < 2 and not candidate.match.is_labelled


def _is_stray_entry(candidate: Candidate) -> bool:
    match = candidate.match
    is_thin = len(match.terms) < WORDS_FOR_AN_ENTRYS_HINT and match.coverage < PLAIN_COVERAGE
    return is_thin and bool(candidate.entry.anchor)


def _is_behind(candidate: Candidate) -> bool:
    return candidate.match.score < SHARE_OF_BEST * candidate.rivals[0]


def _background(rivals: Sequence[float]) -> float:
    return rivals[BACKGROUND_RANK - 1] if len(rivals) >= BACKGROUND_RANK else 0.0
