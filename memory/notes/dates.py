"""Dates as people write them in notes."""

from __future__ import annotations

import re
from datetime import date

from memory.errors import UserError
from memory.notes.note import first_word

_DATE_LABELS = "(?:last )?(?:updated|modified)|date|created|logged|found|decided|added"


def stated_date(body: str) -> str:
    """From a line such as "Date: 2024-05-01" near the top. The latest wins."""
    values = re.findall(rf"(?im)^[-*>_| ]{{0,6}}(?:{_DATE_LABELS})[*_ ]*[:|][*_ ]*([\d./-]+)", body[:600])
    return max((iso_date(value.rstrip(".")) for value in values), default="")


def parse_expiry(value: str) -> str:
    day = iso_date(value)
    if not day and value[:1] not in ("", "#") and first_word(value) not in ("never", "none", "no", "false"):
        raise UserError(f"its expiry, {value[:40]!r}, is not a date; write it as YYYY-MM-DD")
    return day


def iso_date(value: str) -> str:
    """The date at the start of `value`, or "". Only year-first dates count, since the others are ambiguous."""
    if not value:
        return ""
    digits = value.strip("\"' ").replace("T", " ").partition(" ")[0].rstrip("\"'")
    parts = digits.replace("/", "-").replace(".", "-").split("-")
    try:
        return date(*map(int, parts)).isoformat() if len(parts) == 3 and len(parts[0]) == 4 else ""
    except (ValueError, OverflowError):
        return ""
