"""How the prompt of the user's feedback is stored, and the terms by which a later prompt is compared with it."""

from __future__ import annotations

from memory.index.query import Query, without_locators
from memory.text.strings import one_line
from memory.text.words import is_steering

WRONG, MISSED = "wrong", "missed"
PROMPT_CHARS = 300


def opening_of(prompt: str) -> str:
    """The part of a prompt that is stored, and compared."""
    return one_line(prompt[: 4 * PROMPT_CHARS], PROMPT_CHARS)


def topics_of(prompt: str) -> set[str]:
    """Its terms, without those that only steer the conversation."""
    words = Query(without_locators(opening_of(prompt))).words
    return {term for term, word in words.items() if not is_steering(word)}
