"""From a prompt, a task or a failure to its query, and from the query to its candidates."""

from __future__ import annotations

from memory.index.query import Query, without_locators
from memory.recall.gate import BACKGROUND_RANK, candidates_among
from memory.recall.result import Found
from memory.text.words import COURTESIES, ERROR_MARKS, is_steering

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from memory.claude.transcript import Turn
    from memory.library import Library

# The ends of the last turns break ties between notes, and are all there is to a prompt that only steers.
RECENT_TURNS, TURN_CHARS, TURN_WEIGHT = 2, 400, 0.1
PASTE_WEIGHT = 0.5
COMMAND_CHARS, COMMAND_WEIGHT = 200, 0.5
_FEWEST_CANDIDATES = 10
_MOST_TYPED_LINES = 4
_MOST_ERROR_LINES = 20
_PASTE_OPENS, _PASTE_CLOSES = "<pasted_content", "</pasted_content"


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


def query_for_failure(command: str, output: str) -> Query:
    from memory.text.error_output import error_lines

    error = without_locators("\n".join(error_lines(output)))
    if not Query(error).weights:
        return Query()
    return Query(error, (without_locators(command[:COMMAND_CHARS]), COMMAND_WEIGHT))


def search(query: Query, library: Library, pool_size: int = 0, seen: Collection[str] = ()) -> Found:
    """Enough candidates for the gate, and for a pool of this size once the `seen` versions are left out."""
    if not query.weights:
        return Found(query, {}, [])
    scorer, matches = library.search(query, max(pool_size, _FEWEST_CANDIDATES), seen, own=BACKGROUND_RANK)
    terms = dict(scorer.terms)
    for forms in scorer.forms.values():
        terms = {**{forms[term]: strength for term, strength in scorer.terms.items() if term in forms}, **terms}
    return Found(query, terms, candidates_among(matches, scorer.mass, library.count()))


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
    return "\n".join(line for line in (lines[0], lines[-1]) if _is_prose(line)), lines


def _is_prose(line: str) -> bool:
    words = line.split()
    return not line[0].isspace() and sum(word.strip(".,:?!").isalpha() for word in words) >= 0.6 * len(words)
