"""Whether a text is a template that nobody has filled in."""

from __future__ import annotations

import os
import re

from memory.notes.note import Note, stem_of
from memory.text.markdown import read_lines

_KINDS = r"(?:[\dnx]+|m?adr|decision|record|note|solution|lesson|learning|entry|memory|rule|minimal|bare|full)"
_NAME = rf"[-_. ]?(?:{_KINDS}[-_. ]+)*template(?:[-_. ]+{_KINDS})*"
_BLANK = (
    r"\[[^\[\]]{3,}\](?![(\[:])|\{\{?[^{}\"]{3,}\}\}?|<[a-zA-Z]+ [^>=]+>|YYYY-MM-DD|\bT(?:BD|ODO)\b(?:: fill \w+)?"
    r"|\((?i:describe|add|fill|to be) [^()]*\)"
)
_UNFILLED = rf"[-*+>\d. _]*(?:[\w *]{{1,30}}:[* ]*)?(?:(?:{_BLANK})[ .,*_]*)+|[-*+]|\.\.\.|YYYY-MM-DD.*"
# These may also be a note's own words, so they count only where the file's name or its title says "template".
_INSTRUCTION = r"[-*_>( ]*(?:Describe|Explain|State|List|Summari[sz]e|What|Why)\b.*|<\w+>|(?:\w+: )?[A-Z]{4,}"
_BLANK_TITLE = r"(?i)(?:(?:adr|number|[\dnx]+)?[-:. ])*(?:[\[{<].*[\]}>]|(?:short |decision )?title\b.*)"
_UNFILLED_SHARE = 0.6


def is_template(note: Note) -> bool:
    stem, folder = stem_of(note.path).lower(), os.path.basename(os.path.dirname(note.path)).lower()
    is_named = not note.anchor and (
        ("template" in stem and re.fullmatch(_NAME, stem)) or folder.strip("_") == "templates"
    )
    if note.description and not is_named and not re.fullmatch(_BLANK, note.description[:300]):
        return False
    headings, prose, has_code = _parts(note.body[:3000])
    if not prose:
        # A heading alone may state a fact. Nothing at all is left of a file that was only comments.
        is_empty_form = len(headings) > 2 or (len(headings) == 2 and len(headings[1].split()) < 3)
        return not has_code and (is_empty_form or not (headings or note.name))
    if note.anchor and "YYYY-MM-DD" in note.body[:20]:
        return True
    has_blank_title = bool(re.fullmatch(_BLANK_TITLE, note.name[:100]))
    is_suspect = is_named or (has_blank_title and len(headings) > 2)
    unfilled = sum(bool(re.fullmatch(f"{_UNFILLED}|{_INSTRUCTION}" if is_suspect else _UNFILLED, row)) for row in prose)
    if is_named and (has_blank_title or (len(headings) > 2 and "template" in f"{stem} {note.name}".lower())):
        return bool(has_blank_title or unfilled or re.search(_BLANK, note.body[:3000]))
    return unfilled >= max(2, (_UNFILLED_SHARE / 2 if is_suspect else _UNFILLED_SHARE) * len(prose))


def _parts(body: str) -> tuple[list[str], list[str], bool]:
    """Its headings, its lines of prose, and whether it has code. A blank that runs over several lines is one."""
    lines = read_lines(body)
    rows = [line.text.strip() for line in lines if not line.is_code and line.text.strip() not in ("", "---")]
    prose: list[str] = []
    for row in rows:
        if prose and prose[-1][0] in "[{" and not re.search(r"[\]}]", prose[-1]):
            prose[-1] = f"{prose[-1]} {row}"[:300]
        elif row[0] != "#":
            prose.append(row[:300])
    return [row for row in rows if row[0] == "#"], prose, any(line.is_code for line in lines)
