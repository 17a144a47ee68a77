"""What a note's text says about the note itself: its date, its status, or that it is obsolete or a template."""

from __future__ import annotations

import os
import re
from datetime import date

from memory.errors import UserError
from memory.notes.note import HIDDEN_STATUSES, first_word, stem_of
from memory.text.markdown import prose_of

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_MONTH, _DAY = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?", r"\d\d?(?:st|nd|rd|th)?"
DATE = (
    r"(?<![\d.])(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d\b"
    rf"|20\d\d[01]\d[0-3]\d\b|{_MONTH} {_DAY},? \d{{4}}|{_DAY} {_MONTH},? \d{{4}})"
)
_YEAR = re.compile(r"\d{4}")
STAMP = rf"{DATE}(?:[ T]\d\d:\d\d[:\d]*Z?)?"
_LABEL = (
    r"(?i:(?:last |date |decision )?(?:updated|modified|date|created|logged|found|decided|added|accepted|written)"
    r"(?: on| at)?)"
)
# At the start of a line or of a table's cell, and with nothing but marks between the label and the date.
_STATED = (
    rf"[\n|·](?=[^\d]{{0,40}}\d)"
    rf"(?:[-*>_# ]{{0,6}}{_LABEL}[\s*_`:|(]{{1,9}}({DATE})|(?<=\n)[*_]{{0,2}}({DATE})[*_]{{0,2}}(?=\n|$))"
)

_SYNONYMS = {
    "superceded": "superseded",
    "replaced": "superseded",
    "outdated": "obsolete",
    "disabled": "retired",
    "inactive": "retired",
    **dict.fromkeys("withdrawn declined reversed revoked retracted abandoned cancelled canceled".split(), "rejected"),
}
# These also count after another status, as in "Accepted. Superseded by 9".
_LATER_STATUSES = ("superseded", "superceded", "deprecated")
_PARTLY = r"(?i)in part|partial"
# Under a heading with "#", under an underlined one, or after a label.
_STATUS = re.compile(
    r"(?im)^#+ *status[ :]*\n((?:[^#\n].*\n|\n)*)|^status *\n[-=]{3,} *\n+(.*)"
    r"|(?:^|[|·])[-*_#> ]{0,9}status[*_ ]*[:|](.*)"
)
_SUCCESSOR = re.compile(r"(?im)^[-*_|> ]{0,6}(?:super[sc]eded|replaced)[*_]*[ -]by(?:[*_ ]*[:|]|(?= \[))(.*)")
_NUMBERED_FILE = r"(?i)(?:adr[-_ ]?\d+|\d{3,5})[-_ .](?!\d\d-\d\d)"

_WORD = r"(?:OBSOLETE|SUPER[SC]EDED|OUTDATED|ARCHIVED|DEPRECATED)"
_DASH = r"[-—\u2013]"
# "Deprecated" is as often said of a note's subject as of the note, so it counts only in capitals.
_BRACKETED = rf"[\[(](?:{_WORD}|(?i:obsolete|super[sc]eded|outdated|archived))(?: (?:by|on|since) [^\])]*)?[\])](?!\()"
_NAMES_ITS_SUBJECT = r"DEPRECATED\W+(?:the |use .*instead of)|\w+[*_:\s]*`"
_OPENS_WITH_MARKER = (
    rf"(?:[^\w\[(`\"']|_)*(?:{_BRACKETED}|SUPER[SC]EDED[*_]* by |(?!{_NAMES_ITS_SUBJECT}){_WORD}[*_]*"
    rf"(?:\W*$|[:.!](?!\w)| {_DASH}| ?[—\u2013]| \(?\d{{4}}-| BY | [^\w\s`]))"
)
_ENDS_WITH_MARKER = rf"(?:{_BRACKETED}| {_DASH}+ {_WORD}(?: by .*)?)[*_ ]*$"
_STRUCK_THROUGH = r"~~[^~]+~~(?: \([^()]*\))?"

_TEMPLATE_KIND = r"(?:[0nx]+|m?adr|decision|record|note|solution|lesson|learning|entry|memory|rule|minimal|bare|full)"
_TEMPLATE_NAME = rf"[-_. ]?(?:{_TEMPLATE_KIND}[-_. ]+)*template(?:[-_. ]+{_TEMPLATE_KIND})*"
_PLACEHOLDER_LINE = r"(?m)^(?:[#*\w :-]{0,30}[:#] )?(?:\[[^\]\n]*\]|\{[^\n]*\}|<\w+ [^>=\n]*>|YYYY-MM-DD)$"


def stated_date(body: str) -> str:
    """From a line such as "Date: 2024-05-01" near the top or at the foot. The latest wins."""
    ends = body[:600].rstrip("0123456789" if len(body) > 600 else "") + "\n" + body.rpartition("\n")[2][:100]
    found = re.findall(_STATED, "\n" + ends)
    return max((date_in(labelled or bare) for labelled, bare in found), default="")


def date_in(text: str) -> str:
    """The first date in the text, or "". One such as 03/04/2024 can be read in two ways, and does not count."""
    found = re.search(DATE, text) if _YEAR.search(text) else None
    if not found:
        return ""
    numbers = re.findall(r"\d+", found[0])
    if len(numbers) == 1:
        return _iso_date(f"{found[0][:4]}-{found[0][4:6]}-{found[0][6:]}")
    if len(numbers) == 2:
        month = next(at for at, name in enumerate(_MONTHS, 1) if name in found[0])
        return _iso_date(f"{numbers[1]}-{month}-{numbers[0]}")
    if len(numbers[0]) == 4:
        return _iso_date("-".join(numbers))
    first, second, year = numbers
    readings = {_iso_date(f"{year}-{second}-{first}"), _iso_date(f"{year}-{first}-{second}")} - {""}
    return readings.pop() if len(readings) == 1 else ""


def parse_expiry(value: str) -> str:
    day = _iso_date(value)
    if not day and value[:1] not in ("", "#") and first_word(value) not in ("never", "none", "no", "false"):
        raise UserError(f"its expiry, {value[:40]!r}, is not a date; write it as YYYY-MM-DD")
    return day


def _iso_date(value: str) -> str:
    """The date at the start of `value`, or "". Only a year-first date counts."""
    found = re.match(r"""["' ]*(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:["' T]|$)""", value)
    try:
        return date(*map(int, found.groups())).isoformat() if found else ""
    except ValueError:
        return ""


def status_in(value: str) -> str:
    """The hidden status that the value of a status field states, or ""."""
    clauses = re.split(r"[.;,(\n]| - |[→—]|->", re.sub(r"~~.*?~~", "", value[:1000]))
    for position, clause in enumerate(filter(first_word, clauses)):
        word = first_word(clause)
        status = _SYNONYMS.get(word, word)
        if (word in _LATER_STATUSES if position else status in HIDDEN_STATUSES) and not re.search(_PARTLY, clause):
            return status
    return ""


def stated_status(text: str) -> str:
    """The hidden status in a Status section or line, or in a "Superseded by" line, outside code."""
    top = text[:3000].lower()
    if "status" not in top and "ed by" not in top and "ed-by" not in top:
        return ""
    prose = prose_of(text[:3000]) + "\n"
    successor = _SUCCESSOR.search(prose, 0, 600)
    if successor and names_a_successor(successor[1]):
        return "superseded"
    found = _STATUS.search(prose)
    return status_in("".join(found.groups(""))) if found else ""


def decision_status(path: str, body: str) -> str:
    """As `stated_status`, for a decision record. In another note a Status section is about the work."""
    is_decision = re.match(_NUMBERED_FILE, os.path.basename(path)) or re.search(r"\n#+ *(?i:decision)\b", "\n" + body)
    return stated_status(body) if is_decision and "status" in body[:3000].lower() else ""


def names_a_successor(value: str) -> bool:
    """False for placeholders such as N/A or TBD."""
    if not any(map(str.isalnum, value)) or re.search(f"{_PARTLY}|xxx|nnn|if a", value):
        return False
    return first_word(value) not in ("n", "na", "none", "nothing", "no", "not", "false", "tbd")


def has_banner(name: str, description: str, body: str) -> bool:
    """Whether a marker such as OBSOLETE is in the title, or opens the description or the text."""
    top = f"{name[:300]} {description[:300]} {body[:600]}".lower()
    if not any(map(top.__contains__, ("obsolete", "eded", "outdated", "archived", "deprecated", "~~"))):
        return False
    if is_marked(name) or is_marked(description):
        return True
    for line in prose_of(body[:600]).split("\n"):
        if line.startswith("##"):
            # Beside other sections, the marker is only this one's.
            return is_marked(line) and ("\n" + body).count("\n##") == 1
        if is_marked(line) if line.startswith("#") else re.match(_OPENS_WITH_MARKER, line):
            return True
        if stated_status(line) in ("obsolete", "superseded"):
            return True
        if not re.fullmatch(r"# .*|\W*|> \[!\w+\]|\W*\w+\W*:.{0,40}", line) and line != name:
            # Only a title, rules and short fields may come before a banner.
            break
    return False


def is_marked(title: str) -> bool:
    """Whether a title or a one-line entry has a marker at either end, or is struck through."""
    title = title[:300].lstrip("# ")
    return bool(
        re.match(_OPENS_WITH_MARKER, title)
        or re.search(_ENDS_WITH_MARKER, title)
        or re.fullmatch(_STRUCK_THROUGH, title)
    )


def is_template(path: str, body: str) -> bool:
    """A file that is named as a template and looks like a form, or a form with placeholders in a templates folder."""
    if "template" not in path.lower():
        return False
    is_named = re.fullmatch(_TEMPLATE_NAME, stem_of(path).lower())
    if not is_named and os.path.basename(os.path.dirname(path)).lower().strip("_") != "templates":
        return False
    prose = prose_of(body[:3000])
    return bool(re.search(_PLACEHOLDER_LINE, prose) or (is_named and prose.count("\n#") > 1))
