"""Recording that a note was wrong for a prompt, or was missed."""

from __future__ import annotations

from typing import Any, NamedTuple

from memory.claude.prompts import users_words
from memory.errors import UserError
from memory.files import exclusively
from memory.index.query import opening_of, topics_of
from memory.library import Library
from memory.notes.note import TRIGGERS, Note, today
from memory.recall.feedback import MISSED, WRONG
from memory.recall.history import History
from memory.text.secrets import redact

# For each note. Past this, the oldest is dropped.
MAX_FEEDBACK = 20
_EFFECTS = {WRONG: "is no longer injected for prompts like", MISSED: "is now injected for prompts like"}


class Feedback(NamedTuple):
    verdict: str
    prompt: str
    date: str


def feedback_on(library: Library, note: Note) -> list[Feedback]:
    """Oldest first."""
    return [Feedback(*map(item.get, Feedback._fields)) for item in library.annotation(note).get("feedback", [])]


def all_feedback(library: Library) -> list[tuple[Note, Feedback]]:
    return [(note, feedback) for note in library.with_feedback() for feedback in feedback_on(library, note)]


def record(library: Library, note: Note, verdict: str, prompt: str) -> tuple[Feedback, str]:
    """Give feedback, or with the verdict "undo" take it back. Returns that feedback, and what to tell the user."""
    if verdict == "undo":
        undone = _undo_feedback(library, note, prompt)
        return undone, f"Took back that {note.id} was {undone.verdict} for: {undone.prompt}"
    given = give_feedback(library, note, verdict, prompt)
    return given, f"{note.id} {_EFFECTS[verdict]}: {given.prompt}{_trigger_advice(note, verdict)}"


def give_feedback(library: Library, note: Note, verdict: str, prompt: str) -> Feedback:
    """It replaces any earlier feedback on a prompt with the same terms."""
    if verdict == MISSED and note.hidden:
        raise UserError(f"{note.id} is hidden ({note.hidden}), so it is never recalled; restore it first")
    new = Feedback(verdict, _as_stored(prompt), today())
    topics = topics_of(new.prompt)
    if not topics:
        raise UserError(f"{new.prompt!r} names no subject; give the prompt that does.{_trigger_advice(note, verdict)}")
    with exclusively("feedback"):
        others = [earlier for earlier in feedback_on(library, note) if topics_of(earlier.prompt) != topics]
        _save(library, note, [*others, new][-MAX_FEEDBACK:])
    return new


def _undo_feedback(library: Library, note: Note, prompt: str) -> Feedback:
    """Remove the note's feedback on this prompt, or else its newest."""
    with exclusively("feedback"):
        given = feedback_on(library, note)
        meant = [item for item in given if not prompt or topics_of(item.prompt) == topics_of(_as_stored(prompt))]
        if not meant:
            raise UserError(f"{note.id} has no feedback{' on that prompt' if prompt else ''}")
        given.remove(meant[-1])
        _save(library, note, given)
    return meant[-1]


def last_prompt(library: Library, note: Note, verdict: str, *, through_claude: bool) -> str:
    """The prompt that feedback is about when it names none: the last that injected the note, or else the last.

    When Claude gives the feedback, the newest prompt is usually the user's complaint, so it is considered last.
    """
    history = History(library.project.launch)
    traces = [trace for trace in history.traces(session=history.last_session()) if trace["moment"] == "prompt"]
    earlier = traces[1:] if through_claude else traces
    injecting = [trace for trace in earlier + traces[:1] if verdict == WRONG and _was_found(note, trace)]
    meant = injecting or earlier
    if not meant:
        raise UserError(
            f"no earlier prompt is known in this session; say which you mean.{_trigger_advice(note, verdict)}"
        )
    # A follow-up such as "yes, do it" has its subject in a prompt before it.
    prompts: list[str] = [trace["prompt"] for trace in traces[traces.index(meant[0]) :]]
    prompt = next((text for text in prompts if not text or topics_of(text)), prompts[0])
    if not prompt:
        raise UserError("that prompt is no longer in Claude Code's transcript; say what it was")
    return prompt


def _was_found(note: Note, trace: dict[str, Any]) -> bool:
    """Whether the search for this prompt injected the note, in full or as a hint."""
    ids = trace["injected"] + trace["hinted"]
    return any(found["id"] in ids and found["key"] == note.key for found in trace["candidates"])


def _trigger_advice(note: Note, verdict: str) -> str:
    """Feedback changes only what a search finds, so a note that a trigger injects needs an edit."""
    flags = " ".join(f"--clear {field}" for field in TRIGGERS if getattr(note, field))
    advice = f"\nIts triggers still inject it. To stop that: `memory edit {note.id} {flags}`"
    return advice if flags and verdict == WRONG else ""


def _as_stored(prompt: str) -> str:
    return opening_of(redact(users_words(prompt)))


def _save(library: Library, note: Note, feedback: list[Feedback]) -> None:
    library.annotate(note, feedback=[item._asdict() for item in feedback] or None)
