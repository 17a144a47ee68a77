"""Keeping what the user says of recall: that a note was wrong for a prompt, or was missed."""

from __future__ import annotations

from typing import NamedTuple

from memory.claude.prompts import users_words
from memory.errors import UserError
from memory.index.feedback_rows import MISSED, WRONG, opening_of
from memory.index.freshness import today
from memory.library import Library
from memory.notes.note import Note
from memory.recall.feedback import topics_of
from memory.system.atomic import exclusively
from memory.text.secrets import redact

# For one note. The oldest makes way.
MAX_FEEDBACK = 20
EFFECTS = {WRONG: "is no longer given for prompts like", MISSED: "is now given for prompts like"}


class Feedback(NamedTuple):
    verdict: str
    prompt: str
    date: str


def feedback_on(library: Library, entry: Note) -> list[Feedback]:
    """Oldest first."""
    return [Feedback(*map(said.get, Feedback._fields)) for said in library.annotation(entry).get("feedback", [])]


def all_feedback(library: Library) -> list[tuple[Note, Feedback]]:
    entries = library.index.entries("note IN (SELECT note FROM feedback)")
    return [(entry, said) for entry in entries for said in feedback_on(library, entry)]


def give_feedback(library: Library, entry: Note, verdict: str, prompt: str) -> Feedback:
    """It takes the place of any earlier feedback on a prompt with the same terms."""
    if verdict == MISSED and entry.hidden:
        raise UserError(f"{entry.id} is hidden ({entry.hidden}), so it is never recalled; restore it first")
    new = Feedback(verdict, _as_kept(prompt), today())
    topics = topics_of(new.prompt)
    if not topics:
        raise UserError(f"{new.prompt!r} names no subject; give the prompt that does")
    with exclusively("feedback"):
        others = [said for said in feedback_on(library, entry) if topics_of(said.prompt) != topics]
        _save(library, entry, [*others, new][-MAX_FEEDBACK:])
    return new


def undo_feedback(library: Library, entry: Note, prompt: str = "") -> Feedback:
    """Remove the note's feedback on this prompt, else its newest."""
    with exclusively("feedback"):
        given = feedback_on(library, entry)
        meant = [said for said in given if not prompt or topics_of(said.prompt) == topics_of(_as_kept(prompt))]
        if not meant:
            raise UserError(f"{entry.id} has no feedback{' on that prompt' if prompt else ''}")
        given.remove(meant[-1])
        _save(library, entry, given)
    return meant[-1]


def _as_kept(prompt: str) -> str:
    return opening_of(redact(users_words(prompt)))


def _save(library: Library, entry: Note, feedback: list[Feedback]) -> None:
    library.annotate(entry, feedback=[said._asdict() for said in feedback] or None)
