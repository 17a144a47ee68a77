"""Dates as people write them in notes."""

from __future__ import annotations

import re
from datetime import date

from memory.errors import UserError
from memory.notes.note import first_word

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
        numbers = [found[0][:4], found[0][4:6], found[0][6:]]
    elif len(numbers) == 2:
        month = next(at for at, name in enumerate(_MONTHS, 1) if name in found[0])
        numbers = [numbers[1], str(month), numbers[0]]
    elif len(numbers[0]) < 4:
        day, month_or_day, year = numbers
        readings = {_iso_date(f"{year}-{month_or_day}-{day}"), _iso_date(f"{year}-{day}-{month_or_day}")} - {""}
        return readings.pop() if len(readings) == 1 else ""
    return _iso_date("-".join(numbers))


def parse_expiry(value: str) -> str:
    day = _iso_date(value)
    if not day and value[:1] not in ("", "#") and first_word(value) not in ("never", "none", "no", "false"):
        raise UserError(f"its expiry, {value[:40]!r}, is not a date; write it as YYYY-MM-DD")
    return day


def _iso_date(value: str) -> str:
    """The date at the start of `value`, or "". Only a year-first date counts."""
    if not value:
        return ""
    digits = value.strip("\"' ").replace("T", " ").partition(" ")[0].rstrip("\"'")
    parts = digits.replace("/", "-").replace(".", "-").split("-")
    try:
        return date(*map(int, parts)).isoformat() if len(parts) == 3 and len(parts[0]) == 4 else ""
    except (ValueError, OverflowError):
        return ""
