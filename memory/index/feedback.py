"""How the user's feedback on a prompt is kept, and the terms by which a later prompt is compared with it."""

from __future__ import annotations

from memory.index.query import Query
from memory.text.locators import without_locators
from memory.text.strings import one_line

WRONG, MISSED = "wrong", "missed"
PROMPT_CHARS = 300


def opening_of(prompt: str) -> str:
    """The part of a prompt that is kept, and compared."""
    return one_line(prompt[: 4 * PROMPT_CHARS], PROMPT_CHARS)


def terms_of(prompt: str) -> set[str]:
    return set(Query(without_locators(opening_of(prompt))).weights)
