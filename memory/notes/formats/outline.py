"""The shape of a Markdown text: its sections, the items in them, and the marks with which people number entries."""

from __future__ import annotations

import re

from memory.text.markdown import Line, heading_at

# "Step 2" and "Phase 2" number the parts of one text, so only these words count.
SERIAL = (
    r"(?:(?i:decision|lesson|learning|gotcha|pitfall|mistake|incident|entry|bug|issue|session|adr|dec|lrn|err)"
    r"[- #]{0,2}\d+|[A-Z]{2,5}-(?:\d{8}|0\d+)|[DL]-?\d{1,3}(?=[\]:.]| [-\u2013—])|[DL]-?\d{3})(?:-\w{1,6})?\b"
)
BULLET = r"(?:[-*+•]|\d{1,4}[.)])[ \t\xa0]+"
# What people call the parts of one account of a problem or a decision, and then of any one text.
TELLING_PARTS = (
    r"problem|symptoms?|(?:root )?cause|mistake|what (?:happened|went wrong)|lessons?|learning|rule|fix|solution"
    r"|resolution|prevention|workaround|decision|rationale|takeaway"
)
PARTS = (
    rf"(?:{TELLING_PARTS}|summary|details?|context|background|overview|status|date|why|how to apply|issue|error"
    r"|consequences|impact|examples?|references|related|see also|metadata|tags|source|suggested \w+|alternatives"
    r"|options|notes?|results?|outcome|correction|pattern|trigger|evidence|verification|next steps"
    r"|answer|a|title|question|q)"
)
_LABEL = rf"(?:{BULLET})?[*_]*([^\W\d][\w ]{{0,29}})[*_]*[:\uff1a]"
_LISTED = rf"{BULLET}|\|"
# What only helps to get around: a line of a table of contents, and the tags that fold a block.
_NAVIGATION = rf"\s*(?:{BULLET}\[[^\]]*\]\(#[^)]*\)|</?details>) *"


class Section:
    def __init__(self, level: int, title: str, lines: list[Line]) -> None:
        self.level, self.title = level, title
        # The heading and what stands under it, up to the first section inside.
        self.lines = lines
        self.inner: list[Section] = []

    def all_lines(self) -> list[Line]:
        return self.lines + [line for each in self.inner for line in each.all_lines()]

    @property
    def own_lines(self) -> list[Line]:
        return self.lines[1:] if self.level else self.lines


def outline(lines: list[Line]) -> Section:
    """The whole text as a section of level 0."""
    open_sections = [Section(0, "", [])]
    for at, line in enumerate(lines):
        level, title = heading_at(lines, at)
        if level:
            while open_sections[-1].level >= level:
                open_sections.pop()
            open_sections[-1].inner.append(Section(level, title, []))
            open_sections.append(open_sections[-1].inner[-1])
        if line.is_code or not line.text or not re.fullmatch(_NAVIGATION, line.text):
            open_sections[-1].lines.append(line)
    return open_sections[0]


def is_part(title: str) -> bool:
    return bool(re.fullmatch(PARTS, title.strip("*_: ").lower()))


def label_of(line: Line) -> str:
    """The name in a line such as "**Cause:** ...", in lower case."""
    found = re.match(_LABEL, line.text) if line.text and not line.is_code else None
    return found[1].strip().lower() if found else ""


def has_text(line: Line) -> bool:
    return any(map(str.isalnum, line.text))


def items(lines: list[Line], *, numbered: bool = True) -> list[list[Line]]:
    """Each bullet, table row or paragraph, with what belongs to it. Unless `numbered`, steps make one item."""
    found: list[list[Line]] = []
    # A whole list may be indented.
    indents = [len(line.text) - len(line.text.lstrip(" ")) for line in lines if _is_listed(line)]
    margin = min(indents, default=0)
    is_after_gap, first, introduces_a_list = True, Line(0, "", False), False
    for line in lines:
        bare = line._replace(text=line.text[:margin].lstrip(" ") + line.text[margin:])
        if not line.is_code and bare.text[:1].strip() and has_text(line):
            is_listed = bool(re.match(_LISTED, bare.text))
            is_step = is_listed and bare.text[0].isdigit() and not numbered
            starts = not (introduces_a_list or is_step) if is_listed else is_after_gap
            if not found or (starts and not _is_further_part(bare, first, is_after_gap)):
                found.append([])
                first = bare
            if not is_listed:
                introduces_a_list = not re.match(_LISTED, first.text) and bare.text.rstrip("* ").endswith(":")
        elif not found and line.text.strip():
            found.append([])
        if found:
            found[-1].append(line)
        is_after_gap = not line.is_code and not has_text(line)
    return found


def _is_listed(line: Line) -> bool:
    return not line.is_code and bool(re.match(rf" {{0,3}}(?:{_LISTED})", line.text))


def _is_further_part(line: Line, first: Line, is_after_gap: bool) -> bool:
    """As "Fix:" is of the item that began with "Problem:"."""
    opens_a_list = is_after_gap and re.match(_LISTED, line.text) and not re.match(_LISTED, first.text)
    return is_part(label_of(line)) and label_of(line) != label_of(first) and not opens_a_list
