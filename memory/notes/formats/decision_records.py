"""The status of an architecture decision record, which stands in its text."""

from __future__ import annotations

import os
import re

from memory.notes.note import first_word
from memory.notes.reasons import HIDDEN_STATUSES

_NUMBERED = r"(?i)(?:adr[-_ ]?\d+|\d{3,5})[-_ .](?!\d\d-\d\d)"
_DECISION_HEADING = r"(?im)^#+ *decision\b"
_STATUS = r"(?im)^#+ *status[ :]*\n((?:[^#\n].*\n|\n)*)|^[-*#| ]*status[*]*[ ]*[:|](.*)"
_ENDS_A_DECISION = ("superseded", "deprecated")


def decision_status(path: str, body: str) -> str:
    """A hidden status, or "". In an ordinary note a Status section is about the work, so it does not count."""
    if "status" not in body[:3000].lower():
        return ""
    if not (re.match(_NUMBERED, os.path.basename(path)) or re.search(_DECISION_HEADING, body)):
        return ""
    return stated_status(body)


def stated_status(body: str) -> str:
    """The hidden status in a Status section or line, or ""."""
    found = re.search(_STATUS, body[:3000] + "\n")
    section = (found[1] or found[2] or "") if found else ""
    # "Superceded" is how adr-tools long spelt it.
    section = re.sub(r"~~.*?~~", "", section.lower().replace("superceded", "superseded"))
    clauses = [clause for clause in re.split(r"[.;,(\n]| - |[→—]|->", section) if first_word(clause)]
    for position, clause in enumerate(clauses):
        word = first_word(clause)
        if word in (_ENDS_A_DECISION if position else HIDDEN_STATUSES) and not re.search(r"in part|partial", clause):
            return word
    return ""
