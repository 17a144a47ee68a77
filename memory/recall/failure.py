"""After a failed command: the lines that say what went wrong, and the one note that plainly explains them."""

from __future__ import annotations

import re
from math import log2

from memory.index.query import Query, without_locators
from memory.recall.result import FULL, Choice, Found, Outcome
from memory.recall.search import as_choice, count_ranked_apart, search
from memory.text.tokens import token_line, words_of
from memory.text.words import ERROR_MARKS, is_common

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memory.library import Library

# Nobody asked for a note after a failure, so its threshold is this much of the one for a prompt.
FAILURE_SHARE = 1.05
# In a tiny store every word looks rare. Unless the note has most of the query, the threshold starts this much higher,
# and falls with each doubling.
MOST_OF_THE_QUERY = 0.75
TINY_STORE, TINY_STORE_FACTOR, DROP_PER_DOUBLING = 5, 1.6, 0.15
# A note whose description or cue quotes the error was written for it, whatever else the output says.
QUOTED_SHARE = 0.5

COMMAND_CHARS, COMMAND_WEIGHT = 200, 0.5
LINES_AT_EACH_END = 6
LINE_CHARS = 300
# Not counting stop words. With fewer, the names in a project match its notes by chance.
WORDS_IN_A_QUOTATION = 3
# So that stuffing a note with errors gains nothing.
MOST_CHARS_QUOTED = 2000
# A frame of Java, JavaScript or .NET: one name, then its arguments or its place.
_FRAME = r"\s+at (?:async |new )?\S+?(?: \[as \S+\])?(?: ?\(|:\d)"
# Python's frames, and headings that every trace has.
_TRACE_OPENINGS = ('File "', "Traceback (most", "During handling of", "The above exception", "Exit code ")
_POWERSHELL_FRAME = ("At line:", "+ ~", "+ CategoryInfo", "+ FullyQualifiedErrorId")


def search_failure(command: str, output: str, library: Library) -> tuple[Found, list[Choice]]:
    error = without_locators("\n".join(error_lines(output)))
    context = (without_locators(command[:COMMAND_CHARS]), COMMAND_WEIGHT)
    found = search(Query(error, context) if Query(error).weights else Query(), library)
    return found, gate_failure(found, error, library) if found.candidates else []


def gate_failure(found: Found, error: str, library: Library) -> list[Choice]:
    """At most one full note. The user's own go first."""
    for_a_prompt = library.config["retrieval.min_confidence"]
    total, apart = library.count(), count_ranked_apart(library)
    choices: list[Choice] = []
    for candidate in sorted(found.candidates, key=lambda candidate: candidate.note.store.from_repository):
        note, threshold = candidate.note, FAILURE_SHARE * for_a_prompt
        quotable = [note.summary, *note.all_cues, *note.keywords]
        if candidate.confidence >= QUOTED_SHARE * for_a_prompt and _is_quoted(error, quotable):
            threshold = QUOTED_SHARE * for_a_prompt
        elif candidate.match.coverage < MOST_OF_THE_QUERY:
            ranked_among = total if note.store.is_outside else total - apart
            threshold *= max(1, TINY_STORE_FACTOR - DROP_PER_DOUBLING * log2(max(1, ranked_among / TINY_STORE)))
        if candidate.confidence < threshold:
            outcome = Outcome("unsure", f"{threshold:.2g}")
        else:
            outcome = Outcome("too many", 1) if any(choice.outcome == FULL for choice in choices) else FULL
        choices.append(as_choice(candidate, outcome))
    return choices


def error_lines(output: str) -> list[str]:
    lines, follows_frame = [], False
    for line in output.split("\n"):
        # Python prints each frame's source below it, indented.
        is_source = follows_frame and line.startswith("    ")
        follows_frame = is_source or line.lstrip().startswith('File "')
        is_frame = "at " in line and re.match(_FRAME, line[:LINE_CHARS])
        is_opening = line.lstrip().startswith(_TRACE_OPENINGS + _POWERSHELL_FRAME)
        if line.strip() and not (is_source or is_frame or is_opening):
            lines.append(line.strip()[:LINE_CHARS])
    lines = list(dict.fromkeys(lines))
    if len(lines) > LINES_AT_EACH_END:
        marked = [line for line in lines if any(mark in line.lower() for mark in ERROR_MARKS)]
        lines = marked or lines[-LINES_AT_EACH_END:]
    return list(dict.fromkeys(lines[:LINES_AT_EACH_END] + lines[-LINES_AT_EACH_END:]))


def _is_quoted(error: str, texts: list[str]) -> bool:
    """Whether one of the texts has a few words of the error in a row, not all of them common words."""
    quoted = "\n".join(token_line(line) + " " for line in "\n".join(texts)[:MOST_CHARS_QUOTED].split("\n"))
    return any(token_line(" ".join(run)) + " " in quoted and any(map(_is_specific, run)) for run in _runs(error))


def _runs(error: str) -> Iterator[tuple[str, ...]]:
    for line in error.split("\n"):
        words = list(filter(token_line, line.split()))
        # A name in quotes differs from one time to the next, so a note may leave it out.
        for kept in (words, [word for word in words if word[0] not in "\"'`"]):
            yield from zip(*(kept[start:] for start in range(WORDS_IN_A_QUOTATION)))


def _is_specific(word: str) -> bool:
    return any(token_line(part) and not is_common(part) for part in words_of(word, ""))
