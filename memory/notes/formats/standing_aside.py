"""Texts that say of themselves that they are no advice: those with an obsolete banner, and unfilled templates."""

from __future__ import annotations

import re

from memory.notes.formats.templates import is_template
from memory.notes.note import Note
from memory.notes.opening import is_form_line
from memory.text.markdown import BOLD_LEVEL, heading_at, read_lines

# "Deprecated" is as often said of what a note is about, so it takes more to count.
_PLAINLY_GONE = r"(?:obsolete|super[sc]eded|outdated|archived)"
_GONE = (
    rf"(?:{_PLAINLY_GONE}|deprecated|out.of.date|retired|stale"
    r"|no longer (?:valid|current|accurate|relevant|maintained|applies|applicable|true|used|in use))"
)
_SHOUTED = r"(?:OBSOLETE|SUPER[SC]EDED|OUTDATED|ARCHIVED|DEPRECATED)"
_DASH = r"[:—\u2013-]"
_IN_BRACKETS = (
    rf"(?i:[\[(] *(?:{_GONE}(?: (?:by|on|since|in) [^\])]*|[ ,:—\u2013-]+(?:\d|see |use |do not )[^\])]*)?"
    r"|old, do not use) *[\])])"
)
_BEFORE_A_TITLE = rf"{_IN_BRACKETS}|{_SHOUTED}(?: *{_DASH}|\W+[A-Z][a-z])|(?i:{_PLAINLY_GONE}(?::| {_DASH}+ |$))"
_IN_A_TITLE = (
    rf"^(?:{_BEFORE_A_TITLE})|{_IN_BRACKETS}|^DEPRECATED$|^~~[^~]*~~$"
    rf"|(?: {_DASH}+ (?i:{_GONE})|: {_SHOUTED})(?: by .*)?$"
)
_LEAD_IN = r"(?i)^\W*(?:(?:warning|caution|danger|important|note|notice|status|update|do not use)\b[\W\d]+){0,2}"
_THIS_TEXT = (
    r"(?:this (?:note|doc|document|file|page|rule|guide|entry|lesson|memory|decision|record|advice|plan|adr|approach)"
    r"|these (?:notes|instructions|rules)|(?:the \w+|everything) below)"
)
# What follows the word has no subject of its own. "Deprecated: the v1 client" is about something else.
_ABOUT_ITSELF = (
    rf"(?i)(?:{_THIS_TEXT}|this) (?:(?:is|are|was|has been) )?(?:now )?(?:{_GONE}|replaced by)(?! in part| when| if)"
    r"|historical (?:\w+ )?only|replaced by \[|kept (?:only )?for histor"
    rf"|{_GONE}(?:\W*$| by (?!default)| in favou?r of | as of | (?:on |since )?\(?\d{{4}}-| ?[^\w\s`]\W*"
    rf"(?:{_THIS_TEXT}|kept |see |use (?!.*instead of)|replaced by|superseded|for histor|no longer|we (?:moved|now|no)"
    r"|\d{4}-|do not (?:follow|rely|use\W*$|use this)))"
)
_SHOUTED_BANNER = (
    rf"(?!DEPRECATED\W+(?:`|the |use .*instead of)){_SHOUTED}"
    rf"(?:\]| *[:.!—\u2013]| -| since )(?! *`)|(?i:{_PLAINLY_GONE})\]"
)


def reason_to_stand_aside(note: Note) -> str:
    """The kind of reason, or ""."""
    if has_banner(note):
        return "banner"
    return "template" if is_template(note) else ""


def has_banner(note: Note) -> bool:
    description = note.description[:300]
    top = f"{note.name} {description} {note.body[:1000]}".lower()
    if not re.search(f"{_GONE}|~~|replaced by|histor|do not use", top):
        return False
    heading, opening = _top(note.body[:1000])
    if is_titled_as_gone(note.name) or is_titled_as_gone(heading) or re.match(_BEFORE_A_TITLE, description):
        return True
    if re.search(rf"(?i)[\[(]{_PLAINLY_GONE}[\])]$", description):
        return True
    statuses = [line for line in opening if is_form_line(line) and "status" in line[:15].lower()]
    prose = [line for line in opening if not is_form_line(line)]
    texts = (description, " ".join(prose), *prose[:1], *statuses)
    plain = (re.sub(_LEAD_IN, "", re.sub(r"\*\*|__|</?\w{1,6}>", "", each)).lstrip("_") for each in texts)
    return any(re.match(_ABOUT_ITSELF, each) or re.match(_SHOUTED_BANNER, each) for each in plain)


def is_titled_as_gone(title: str) -> bool:
    return bool(re.search(_IN_A_TITLE, re.sub(r"^[^\w\[(~]+|[* ]+$", "", title[:300])))


def _top(body: str) -> tuple[str, list[str]]:
    """The heading that it starts with, and the lines up to the end of the first paragraph that is no form."""
    lines = read_lines(body)
    level, heading = heading_at(lines, 0)
    is_title = 0 < level < BOLD_LEVEL
    opening: list[str] = []
    for line in lines[is_title:]:
        if not line.is_code and any(map(str.isalnum, line.text)):
            opening.append(line.text)
        elif not all(map(is_form_line, opening)) and not opening[-1].startswith("!!!"):
            break
    return heading if is_title else "", opening
