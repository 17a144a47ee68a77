"""The part of a failed command's output that says what went wrong."""

from __future__ import annotations

import re

from memory.text.tokens import token_line, words_of
from memory.text.words import ERROR_MARKS, is_common

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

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


def error_lines(output: str) -> list[str]:
    lines, follows_frame = [], False
    for line in output.split("\n"):
        # Python prints each frame's source below it, indented.
        is_source = follows_frame and line.startswith("    ")
        follows_frame = is_source or line.lstrip().startswith('File "')
        is_frame = line.lstrip().startswith(_TRACE_OPENINGS + _POWERSHELL_FRAME) or re.match(_FRAME, line[:LINE_CHARS])
        if line.strip() and not is_source and not is_frame:
            lines.append(line.strip()[:LINE_CHARS])
    lines = list(dict.fromkeys(lines))
    if len(lines) > LINES_AT_EACH_END:
        marked = [line for line in lines if any(mark in line.lower() for mark in ERROR_MARKS)]
        lines = marked or lines[-LINES_AT_EACH_END:]
    return list(dict.fromkeys(lines[:LINES_AT_EACH_END] + lines[-LINES_AT_EACH_END:]))


def is_quoted(error: str, texts: list[str]) -> bool:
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
