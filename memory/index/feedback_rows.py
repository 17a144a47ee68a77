# TRANSITION
# ruff: noqa
# mypy: ignore-errors
from memory.index.feedback import WRONG as WRONG
from memory.index.feedback import MISSED as MISSED
from memory.index.feedback import opening_of as opening_of
from memory.index.feedback import terms_of as terms_of
from memory.index.feedback import PROMPT_CHARS as PROMPT_CHARS


def with_terms(select, terms):
    found = {}
    statement = (
        "SELECT note, verdict, prompt FROM feedback JOIN notes USING (note) WHERE hidden = '' ORDER BY place DESC"
    )
    for row, verdict, prompt in select(statement):
        found.setdefault(row, []).append((verdict, prompt))
    return found
