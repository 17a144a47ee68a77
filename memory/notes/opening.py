"""How a text begins, once its title and the form at its top are passed over."""

from __future__ import annotations

import re

from memory.text.markdown import RULE, Line, heading_at, read_lines
from memory.text.strings import one_line

_FORM_LABELS = (
    r"(?:last |decision )?(?:date|updated|modified|created)(?: on)?|status|[状狀][态態]|deciders|decision.makers"
    r"|authors?|owners?|reviewers?|consulted|informed|logged|found|priority|severity|area|tags|supersedes|related"
    r"|technical story|ticket|(?:table of )?contents"
)
_FORM_LINE = rf"(?i)[-*_>| ]*(?:(?:{_FORM_LABELS})[*_ ]*(?:[:|\uff1a]| \d{{4}}-)|\d{{4}}-\d\d-\d\d[*_]*$)"
_LONGEST_FORM_LINE = 80
# Badges, pictures, #tags and the lines of a table of contents.
_NO_PROSE = r"\[?!\[.*\)|(?:#[\w/-]+ *)+|[-*\d. ]*\[[^\]]*\]\(#[^)]*\)|</?details>"


def first_words(body: str, title: str, *, is_entry: bool) -> str:
    opening = " ".join(_first_paragraph(body))
    if is_entry:
        opening = " ".join(opening.removeprefix("- ").removeprefix("* ").replace("**", "").split())
        start = opening.find(title.rstrip("…"), 0, len(title) + 30)
        opening = opening[start:] if start >= 0 else ": ".join(filter(None, (title, opening)))
    return one_line(opening, 200)


def is_form_line(text: str) -> bool:
    return len(text) < _LONGEST_FORM_LINE and bool(re.match(_FORM_LINE, text))


def _first_paragraph(body: str) -> list[str]:
    """Of prose. Code serves where there is none."""
    lines = read_lines(body[:3000])
    found: list[str] = []
    is_in_form = False
    for at, line in enumerate(lines):
        level, title = heading_at(lines, at)
        if found and (level or line.is_code or not line.text.strip() or re.match(RULE, line.text)):
            break
        if level and line.text.lstrip()[0] != "#" and not is_form_line(title + ":") and len(title.split()) > 2:
            # A sentence in bold says something.
            found.append(line.text)
        elif level:
            is_in_form = is_form_line(title + ":")
        elif found or not (is_in_form or line.is_code or _says_nothing(line.text, lines[at + 1 : at + 3])):
            found.append(line.text)
    return found or [line.text for line in lines if line.is_code and line.text.lstrip()[:3] not in ("```", "~~~")]


def _says_nothing(text: str, below: list[Line]) -> bool:
    heads_a_form = text.startswith("|") and len(below) > 1 and is_form_line(below[1].text)
    return (
        heads_a_form
        or not any(map(str.isalnum, text))
        or is_form_line(text)
        or bool(re.fullmatch(_NO_PROSE, text.strip()))
    )
