"""The lines of a Markdown text as a reader sees them: which are code, and none of its comments."""

from __future__ import annotations

import re
from collections import namedtuple

Line = namedtuple("Line", "number text is_code")

CODE_SPAN = r"``[^\n]{1,500}?``|`[^`\n]{1,500}`"
_FENCE = r"\s*(?:[-*+>] +|\d+\. +)?(`{3,}(?=[^`]*$)|~{3,})"


def read_lines(text: str, first_number: int = 1) -> list[Line]:
    """A comment inside code is part of the code, and one that is never closed is text."""
    rows = text.split("\n")
    last_closing = text.count("\n", 0, text.rfind("-->")) if "-->" in text else -1
    lines: list[Line] = []
    fence, in_comment = "", False
    for at, row in enumerate(rows):
        is_code = bool(fence)
        if fence:
            is_closed = row.strip().startswith(fence) and not row.strip().strip(fence[0])
            fence = "" if is_closed else fence
        elif not in_comment and ("```" in row or "~~~" in row) and (opening := re.match(_FENCE, row)):
            fence, is_code = opening[1], True
        elif not in_comment and row.startswith(("    ", "\t")) and _may_start_indented_code(lines):
            is_code = True
        elif in_comment or "<!--" in row:
            row, in_comment = _uncommented(row, in_comment, is_closed_later=at < last_closing)
            if not row.strip():
                continue
        lines.append(Line(first_number + at, row, is_code))
    return lines


def without_comments(text: str) -> str:
    return joined(read_lines(text)) if "<!--" in text else text


def joined(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines).strip()


def _may_start_indented_code(above: list[Line]) -> bool:
    return not above or above[-1].is_code or not above[-1].text.strip()


def _uncommented(row: str, in_comment: bool, is_closed_later: bool) -> tuple[str, bool]:
    """What is left of the row, and whether a comment is open at its end."""
    kept: list[str] = []
    at, marks = 0, re.compile(f"{CODE_SPAN}|<!--")
    last_closing = row.rfind("-->")
    while True:
        if in_comment:
            if last_closing < at:
                return "".join(kept).rstrip(), True
            at = row.index("-->", at) + 3
        found = marks.search(row, at)
        if not found:
            return "".join([*kept, row[at:]]).rstrip(), False
        in_comment = found[0] == "<!--" and (is_closed_later or last_closing >= found.end())
        kept.append(row[at : found.start() if in_comment else found.end()])
        at = found.end()
