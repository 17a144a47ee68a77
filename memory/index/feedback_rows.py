"""The user's feedback in the index, under its prompts' terms, so that the hook finds it without the annotations."""

from __future__ import annotations

import json

from memory.index.query import Query
from memory.text.locators import without_locators
from memory.text.strings import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable, Collection
    from typing import Any

    from memory.notes.annotations import Annotation

WRONG, MISSED = "wrong", "missed"
# As much as a trace keeps.
PROMPT_CHARS = 300


def opening_of(prompt: str) -> str:
    """The part of a prompt that is kept, and compared."""
    return one_line(prompt[: 4 * PROMPT_CHARS], PROMPT_CHARS)


def terms_of(prompt: str) -> set[str]:
    return set(Query(without_locators(opening_of(prompt))).weights)


def add(db: sqlite3.Connection, row: int | None, annotation: Annotation) -> None:
    for place, said in enumerate(annotation.get("feedback", ())):
        document = json.dumps([place, said["verdict"], said["prompt"]])
        rows = [(term, row, document) for term in terms_of(said["prompt"])]
        db.executemany("INSERT INTO feedback VALUES (?, ?, ?)", rows)


def with_terms(select: Callable[..., list[Any]], terms: Collection[str]) -> dict[int, list[tuple[str, str]]]:
    """For the row of each live note, its feedback on prompts with any of the terms: (verdict, prompt), newest first."""
    statement = (
        "SELECT DISTINCT note, said FROM feedback JOIN notes USING (note)"
        f" WHERE term IN ({','.join('?' * len(terms))}) AND hidden = ''"
    )
    found: dict[int, list[tuple[str, str]]] = {}
    rows = [(json.loads(said), row) for row, said in select(statement, *terms)]
    for (_, verdict, prompt), row in sorted(rows, reverse=True):
        found.setdefault(row, []).append((verdict, prompt))
    return found
