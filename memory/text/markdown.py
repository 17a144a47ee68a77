"""Markdown as a reader sees it: lines without comments, code blocks, sections, and the first paragraph."""

from __future__ import annotations

import re
from collections import namedtuple

Line = namedtuple("Line", "number text is_code")

CODE_SPAN = r"``[^\n]{1,500}?``|`[^`\n]{1,500}`"
BULLET = r"(?:[-*+•]|\d{1,4}[.)])[ \t\xa0]+"
RULE = r" {0,3}([-*_])(?: ?\1){2,} *$"
# For a line that is only a title in bold, or the summary of a folded block.
BOLD_LEVEL = 7
_BOLD_TITLE = r"(?:\*\*[^*]+\*\*|__[^_]+__)(?: \([^)]*\))? *"
_FENCE = r"\s*(?:[-*+>] +|\d+\. +)?(`{3,}(?=[^`]*$)|~{3,})"
# A line of a table of contents, and the tags that fold a block.
_NAVIGATION = rf"\s*(?:{BULLET}\[[^\]]*\]\(#[^)]*\)|</?details>) *"
# Lines such as "Date: ..." and "Author: ..." at the top of a document.
_FORM_LABELS = (
    r"(?:last |decision )?(?:date|updated|modified|created)(?: on)?|status|[状狀][态態]|deciders|decision.makers"
    r"|authors?|owners?|reviewers?|consulted|informed|logged|found|priority|severity|area|tags|supersedes|related"
    r"|technical story|ticket|(?:table of )?contents"
)
_FORM_LINE = rf"(?i)[-*_>| ]*(?:(?:{_FORM_LABELS})[*_ ]*(?:[:|\uff1a]| \d{{4}}-)|\d{{4}}-\d\d-\d\d[*_]*$)"
_MAX_FORM_LINE_CHARS = 80
# Badges, pictures, #tags and the lines of a table of contents.
_NO_PROSE = r"\[?!\[.*\)|(?:#[\w/-]+ *)+|[-*\d. ]*\[[^\]]*\]\(#[^)]*\)|</?details>"


class Section:
    def __init__(self, level: int, title: str) -> None:
        self.level, self.title = level, title
        # The heading and the lines under it, up to the first subsection.
        self.lines: list[Line] = []
        self.inner: list[Section] = []

    @property
    def own_lines(self) -> list[Line]:
        return self.lines[1:] if self.level else self.lines

    def flattened(self) -> list[Section]:
        """It and every section inside it, in the order of the text."""
        return [self, *(section for inner in self.inner for section in inner.flattened())]

    def all_lines(self) -> list[Line]:
        return [line for section in self.flattened() for line in section.lines]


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


def prose_of(text: str) -> str:
    """Without its code blocks and comments."""
    return joined([line for line in read_lines(text) if not line.is_code])


def joined(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines).strip()


def has_text(line: Line) -> bool:
    return any(map(str.isalnum, line.text))


def outline(lines: list[Line]) -> Section:
    """The whole text as a section of level 0, without its table of contents."""
    open_sections = [Section(0, "")]
    for at, line in enumerate(lines):
        level, title = heading_at(lines, at)
        if level:
            while open_sections[-1].level >= level:
                open_sections.pop()
            open_sections[-1].inner.append(Section(level, title))
            open_sections.append(open_sections[-1].inner[-1])
        if level or line.is_code or not line.text or not re.fullmatch(_NAVIGATION, line.text):
            open_sections[-1].lines.append(line)
    return open_sections[0]


def heading_at(lines: list[Line], at: int) -> tuple[int, str]:
    """Its level and its title. The level of any other line is 0."""
    text = lines[at].text
    if lines[at].is_code or not text or len(text) > 500:
        return 0, ""
    if "#" in text[:4]:
        # One "#" with no space after it is a tag, or the number of an issue.
        found = re.match(r" {0,3}(#{1,6}(?=\s)|#{2,6}(?=[^\W\d]))(.*)", text)
        if found:
            return len(found[1]), re.sub(r" #+$", "", found[2].strip())
    if "<summary>" in text:
        return BOLD_LEVEL, re.sub(r"</?\w+>", "", text).strip()
    if at and lines[at - 1].text.strip():
        return 0, ""
    if text[0] in "*_" and re.fullmatch(_BOLD_TITLE, text):
        return BOLD_LEVEL, text.replace(text[:2], "").strip()
    below = lines[at + 1].text.strip() if at + 1 < len(lines) else ""
    is_underlined = len(below) > 2 and below[0] in "=-" and not below.strip(below[0])
    is_title = is_underlined and text[0].isalnum() and not text.endswith(".") and len(text) < 100
    return (1 if below[0] == "=" else 2, text.strip()) if is_title else (0, "")


def title_of(text: str) -> str:
    """The top-level heading on its first line, or ""."""
    level, title = heading_at([Line(0, row, False) for row in text[:1000].split("\n", 2)[:2]], 0)
    return title if level == 1 else ""


def first_paragraph(body: str) -> str:
    """The first paragraph of prose, past any headings and form lines; else the code."""
    lines = read_lines(body[:3000])
    found: list[str] = []
    is_in_form = False
    for at, line in enumerate(lines):
        level, title = heading_at(lines, at)
        if found and (level or line.is_code or not line.text.strip() or re.match(RULE, line.text)):
            break
        if level and line.text.lstrip()[0] != "#" and not _is_form_line(title + ":") and len(title.split()) > 2:
            # A whole sentence in bold is prose.
            found.append(line.text)
        elif level:
            is_in_form = _is_form_line(title + ":")
        elif found or not (is_in_form or line.is_code or _says_nothing(line.text, lines[at + 1 : at + 3])):
            found.append(line.text)
    code = (line.text for line in lines if line.is_code and line.text.lstrip()[:3] not in ("```", "~~~"))
    return " ".join(found or code)


def _says_nothing(text: str, below: list[Line]) -> bool:
    heads_a_form = text.startswith("|") and len(below) > 1 and _is_form_line(below[1].text)
    return (
        heads_a_form
        or not any(map(str.isalnum, text))
        or _is_form_line(text)
        or bool(re.fullmatch(_NO_PROSE, text.strip()))
    )


def _is_form_line(text: str) -> bool:
    return len(text) < _MAX_FORM_LINE_CHARS and bool(re.match(_FORM_LINE, text))


def _may_start_indented_code(above: list[Line]) -> bool:
    """In a list, an indented paragraph is part of its item."""
    last = next((line for line in reversed(above[-3:]) if line.text.strip()), None)
    if last is None or last.is_code:
        return True
    return not above[-1].text.strip() and not re.match(r"\s|(?:[-*+]|\d+[.)])\s", last.text)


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
