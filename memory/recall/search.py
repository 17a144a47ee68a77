"""From a prompt to its query, from the query to candidates, and from those, without a judge, to full notes or hints."""

from __future__ import annotations

from math import log10, sqrt

from memory.index.query import Query, without_locators
from memory.recall.result import FULL, HINT, Candidate, Choice, Found, Outcome
from memory.text.words import COURTESIES, ERROR_MARKS, is_common, is_steering

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from memory.claude.transcript import Turn
    from memory.config import Config
    from memory.index.rank import Match
    from memory.library import Library
    from memory.notes.note import Note

# The ends of the last turns break ties between notes, and are all there is to a prompt that only steers.
RECENT_TURNS, TURN_CHARS, TURN_WEIGHT = 2, 400, 0.1
PASTE_WEIGHT = 0.5
_FEWEST_CANDIDATES = 10
_MOST_TYPED_LINES = 4
_MOST_ERROR_LINES = 20
_PASTE_OPENS, _PASTE_CLOSES = "<pasted_content", "</pasted_content"

# What any note scores by chance is read from the fifth best.
BACKGROUND_RANK, BACKGROUND_SHARE = 5, 0.5
# Cubed, so that it helps only a note that has nearly every term, as with a prompt of one word.
COVERAGE_BONUS = 0.3
# The best chance match grows with the store. Past this many notes, each tenfold costs so much confidence.
SMALL_STORE, COST_OF_TENFOLD = 100, 0.13
# More outside notes would change which words are rare, so the project's notes are then ranked without them. An outside
# note is still ranked against all, and pays the cost of each tenfold from this many on.
FEW_OUTSIDE_NOTES = 20

PLACES_FOR_FULL_NOTES, PLACES_FOR_HINTS = 2, 3
SHARE_OF_BEST = 0.7
# The threshold for a hint, as a share of `retrieval.min_confidence`, which is the one for a full note.
HINT_SHARE = 0.66
# A hint at a log's entry needs 3 matching terms: 2 match by chance.
TERMS_FOR_AN_ENTRYS_HINT = 3


def query_for_prompt(prompt: str, turns: Sequence[Turn], terminal: str = "") -> Query:
    texts = [(without_locators(text), weight) for text, weight in _weighted_parts(prompt)]
    words = Query("", *texts).words.values()
    is_skill = prompt.startswith("/") and prompt[1:].replace("-", "").isalnum()
    only_steers = not is_skill and all(map(is_steering, words))
    if only_steers and (not COURTESIES.isdisjoint(words) or "://" in prompt):
        return Query()
    # A terminal is attached whole, so only its errors are likely to be what is meant.
    context = [(_marked_lines(terminal.split("\n")), PASTE_WEIGHT)]
    context += [(turn.text[-TURN_CHARS:], 1.0 if only_steers else TURN_WEIGHT) for turn in reversed(turns)]
    context = [(without_locators(text), weight) for text, weight in context]
    return Query("", *([] if only_steers else texts), *context, uses_turns=bool(turns))


def query_for_words(text: str) -> Query:
    """For a search by hand, in which URLs and dates count too."""
    return Query("", *_weighted_parts(text))


def search(query: Query, library: Library, pool_size: int = 0, seen: Collection[str] = ()) -> Found:
    """Enough candidates for the gate, and for a pool of this size once the `seen` versions are left out."""
    terms: dict[str, float] = {}

    def ranked(*, outside: bool) -> list[Candidate]:
        limit = max(pool_size, _FEWEST_CANDIDATES)
        scorer, matches = library.search(query, limit, seen, own=BACKGROUND_RANK, outside=outside)
        for forms in ({}, *scorer.forms.values()):
            for term, strength in scorer.terms.items():
                terms.setdefault(forms.get(term, term), strength)
        return candidates_among(matches, scorer.mass, scorer.note_count)

    candidates = ranked(outside=True) if query.weights else []
    if candidates and (count := count_ranked_apart(library)):
        cost = COST_OF_TENFOLD * log10(count / FEW_OUTSIDE_NOTES)
        outside = [
            candidate._replace(confidence=candidate.confidence - cost)
            for candidate in candidates
            if candidate.note.store.is_outside
        ]
        candidates = sorted(ranked(outside=False) + outside, key=lambda candidate: -candidate.confidence)
    return Found(query, terms, candidates)


def count_ranked_apart(library: Library) -> int:
    """The number of outside notes, or 0 if they are few or are all that there is."""
    count = library.count_outside()
    return count if FEW_OUTSIDE_NOTES < count < library.count() else 0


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
    return [as_choice(candidate, _outcome(candidate, found.query, threshold)) for candidate in found.candidates]


def _outcome(candidate: Candidate, query: Query, threshold: float) -> Outcome:
    match = candidate.match
    if candidate.confidence < HINT_SHARE * threshold:
        return Outcome("unsure", f"{HINT_SHARE * threshold:.2g}")
    if candidate.place >= PLACES_FOR_HINTS:
        return Outcome("behind")
    # Any body has common words, and any description has one. A name, a tag or a cue makes it the note's subject.
    if match.is_in_passing and all(is_common(query.words[term]) for term in match.terms):
        return Outcome("common")
    is_leading = candidate.place < PLACES_FOR_FULL_NOTES and candidate.share_of_best >= SHARE_OF_BEST
    if is_leading and candidate.confidence >= threshold:
        return FULL
    return Outcome("weak") if candidate.note.anchor and len(match.terms) < TERMS_FOR_AN_ENTRYS_HINT else HINT


def as_choice(candidate: Candidate, outcome: Outcome) -> Choice:
    return Choice(candidate.note, outcome, candidate.match.score, candidate.confidence, candidate.match.terms)


def _weighted_parts(text: str) -> list[tuple[str, float]]:
    """The request and the error lines count in full, and the rest of a paste at a discount."""
    first, *after_images = text.split("[Image #")
    typed, pasted = _split_paste(first + " ".join(piece.partition("]")[2] for piece in after_images))
    # Both ends come first, since the limit on terms drops what comes last.
    ends_first = pasted[:20] + pasted[20:][-20:] + pasted[20:-20]
    return [(typed, 1.0), (_marked_lines(pasted), 1.0), ("\n".join(ends_first), PASTE_WEIGHT)]


def _marked_lines(lines: list[str]) -> str:
    return "\n".join([line for line in lines if any(mark in line.lower() for mark in ERROR_MARKS)][:_MOST_ERROR_LINES])


def _split_paste(text: str) -> tuple[str, list[str]]:
    """What was typed, and the pasted lines. Without Claude Code's marks, a long text's request is at an end."""
    typed, *pastes = text.split(_PASTE_OPENS)
    pasted: list[str] = []
    for paste in pastes:
        inside, _, after = paste.partition(">")[2].partition(_PASTE_CLOSES)
        pasted += inside.split("\n")
        typed += "\n" + after.partition(">")[2]
    lines = [line for line in text.split("\n") if line.strip()]
    if pastes or len(lines) <= _MOST_TYPED_LINES:
        return typed, pasted
    return f"{lines[0]}\n{lines[-1]}", lines
