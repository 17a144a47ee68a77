"""Texts that say of themselves that they are no advice: those with an obsolete banner, and unfilled templates."""

from __future__ import annotations

import re

from memory.notes.note import Note, stem_of

_GONE = r"(?:obsolete|deprecated|super[sc]eded|outdated|out of date|archived|retired|no longer (?:valid|current))"
_IN_A_TITLE = (
    rf"(?i:[\[(] *{_GONE}(?: (?:by|on|since|in) [^\])]*|[ ,:—\u2013-]+(?:\d|see |use |do not )[^\])]*)? *[\])])"
    r"|^(?:OBSOLETE|DEPRECATED|SUPERSEDED|OUTDATED|ARCHIVED) *[:—\u2013-]"
    rf"|(?i: [—\u2013-]+ {_GONE}$)|^~~[^~]*~~$"
)
_LEAD_IN = r"(?i)^\W*(?:(?:warning|caution|important|note|notice|status)\b\W+){0,2}"
_THIS_TEXT = r"this (?:note|doc|document|file|page|rule|guide|entry|lesson|memory|decision|record|advice|plan|adr)"
# What follows the word has no subject of its own. "Deprecated: the v1 client" is about something else.
_ABOUT_ITSELF = (
    rf"(?i){_THIS_TEXT} (?:is|was|has been) (?:now )?(?:{_GONE}|replaced by)(?! in part)"
    rf"|{_GONE}(?:\W*$| by | (?:on |since |as of )?\(?\d{{4}}-| ?[^\w\s`]\W*"
    rf"(?:{_THIS_TEXT}|kept |see |use |replaced by|superseded|for histor|\d{{4}}-|do not (?:follow|use\W*$|use this)))"
)
_SHOUTED = r">\W*(?:OBSOLETE|SUPERSEDED|OUTDATED|ARCHIVED)[*_]* *[:.—\u2013-]"
_TEMPLATE_NAME = r"(?i)(?:(?:[\dnx]+|m?adr|decision|record|note)?[-_. ])*template"
_BLANK = r"\[[^\]\n]{3,}\](?![(\[:])|\{[^}\n\"]{3,}\}|<[a-zA-Z]+ [^>=\n]+>|YYYY-MM-DD|\bT(?:BD|ODO)\b"
_UNFILLED_LINE = rf"[-*+>\d. ]*(?:[\w *]{{1,30}}:[* ]*)?(?:(?:{_BLANK})[ .,*]*)+|[-*+]|\.\.\.|YYYY-MM-DD.*"
_UNFILLED_SHARE = 0.6


def reason_to_stand_aside(note: Note) -> str:
    """The kind of reason, or ""."""
    if _has_banner(note):
        return "banner"
    return "template" if _is_template(note) else ""


def _has_banner(note: Note) -> bool:
    paragraphs = [each.strip() for each in note.body[:1000].split("\n\n") if each.strip()]
    heading, _, below = paragraphs[0].partition("\n") if note.body.startswith("#") else ("", "", "")
    opening = (below or "".join(paragraphs[1:2])) if heading else "".join(paragraphs[:1])
    titles = [re.sub(r"^[^\w\[(~]+|[* ]+$", "", title[:300]) for title in (note.name, heading)]
    if any(re.search(_IN_A_TITLE, title) for title in titles) or re.match(_SHOUTED, opening):
        return True
    openings = (opening, opening.partition("\n")[0], note.description[:300])
    plain = (re.sub(rf"{_LEAD_IN}|\*\*|__", "", each).lstrip("_") for each in openings)
    return any(re.match(_ABOUT_ITSELF, each) for each in plain)


def _is_template(note: Note) -> bool:
    stem = stem_of(note.path)
    if not note.anchor and stem.lower().endswith("template") and re.fullmatch(_TEMPLATE_NAME, stem):
        return bool(re.search(rf"{_BLANK}|(?im:^#+ *(?:decision|status)\b)", note.body[:3000]))
    if note.description and not re.fullmatch(_BLANK, note.description[:300]):
        return False
    rows = [row.strip()[:300] for row in note.body[:3000].split("\n") if row.strip() not in ("", "---")]
    prose = [row for row in rows if not row.startswith("#")]
    if not prose:
        # A heading alone may state a fact. Nothing at all is left of a file that was only comments.
        return len(rows) > 2 or not (rows or note.name)
    if note.anchor and "YYYY-MM-DD" in rows[0][:20]:
        return True
    unfilled = sum(bool(re.fullmatch(_UNFILLED_LINE, row)) for row in prose)
    return unfilled >= max(2, _UNFILLED_SHARE * len(prose))
