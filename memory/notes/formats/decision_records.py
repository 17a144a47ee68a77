"""The status of an architecture decision record, which stands in its text."""

from __future__ import annotations

import os
import re

from memory.notes.note import first_word
from memory.notes.reasons import HIDDEN_STATUSES

_NUMBERED = r"(?i)(?:adr[-_ ]?\d+|\d{3,5})[-_ .](?!\d\d-\d\d)"
_DECISION_HEADING = r"(?im)^#+ *decision\b"
_STATUS = r"(?im)^#+ *status[ :]*\n((?:[^#\n].*\n|\n)*)|(?:^|[|·])[-*_#> ]{0,9}status[*_ ]*[:|](.*)"
_SUCCESSOR = r"(?im)^[-*_| ]{0,6}(?:superseded|replaced)[ -]by[*_ ]*[:|](.*)"
_ENDS_A_DECISION = ("superseded", "deprecated")
_SYNONYMS = {"replaced": "superseded", "outdated": "obsolete"}
_SYNONYMS.update(dict.fromkeys(("withdrawn", "reversed", "revoked"), "rejected"))


def decision_status(path: str, body: str) -> str:
    """A hidden status, or "". In an ordinary note a Status section is about the work, so it does not count."""
    if "status" not in body[:3000].lower():
        return ""
    if not (re.match(_NUMBERED, os.path.basename(path)) or re.search(_DECISION_HEADING, body)):
        return ""
    return stated_status(body)


def stated_status(body: str) -> str:
    """The hidden status in a Status section or line, or in a "Superseded by" line; or ""."""
    successor = re.search(_SUCCESSOR, body[:600])
    if successor and names_a_successor(successor[1]):
        return "superseded"
    found = re.search(_STATUS, body[:3000] + "\n")
    return status_in(found[1] or found[2] or "") if found else ""


def status_in(value: str) -> str:
    # "Superceded" is how adr-tools long spelt it.
    value = re.sub(r"~~.*?~~", "", value.lower().replace("superceded", "superseded"))
    clauses = [clause for clause in re.split(r"[.;,(\n]| - |[→—]|->", value) if first_word(clause)]
    for position, clause in enumerate(clauses):
        word = first_word(clause)
        status = word if position else _SYNONYMS.get(word, word)
        if status in (_ENDS_A_DECISION if position else HIDDEN_STATUSES) and not re.search(r"in part|partial", clause):
            return status
    return ""


def names_a_successor(value: str) -> bool:
    """A form keeps the field while there is none."""
    is_none = first_word(value) in ("n", "na", "none", "nothing", "no", "not", "false", "tbd")
    return any(map(str.isalnum, value)) and not is_none and not re.search(r"(?i)xxx|nnn|if a|in part|partial", value)
