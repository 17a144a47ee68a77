"""Recording that a note was wrong for a prompt, or was missed."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from memory.claude.prompts import users_words
from memory.errors import UserError
from memory.files import exclusively
from memory.index.feedback_rows import MISSED, WRONG, opening_of
from memory.index.freshness import today
from memory.library import Library
from memory.notes.note import Note
from memory.recall.feedback import topics_of
from memory.recall.history import History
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


_PROMPTS_CONSIDERED = 20
_RECALL = r"\b(?:(?:that|this|the|a|my|your) (?:\S+ )?(?:note|hint)|(?:that|this) memory(?! [a-z]{4})|recall(?:ed)?)\b"
_FAULT = r"\b(?:wrong|irrelevant|unrelated|not relevant|nothing to do with|missed|should(?:n't| not)? have|why did)"


def last_prompt(library: Library, entry: Note, verdict: str, *, through_claude: bool) -> str:
    """When the feedback comes through Claude, the newest prompt is most likely the one that gave it."""
    traces = History(library.project.launch).last_prompts(_PROMPTS_CONSIDERED)
    earlier = traces[1:] if through_claude else traces
    meant = [trace for trace in earlier or traces if not _is_complaint(trace["prompt"], entry)]
    if verdict == WRONG:
        # After a skill, which leaves no trace, the newest prompt is no complaint.
        possible = meant + [trace for trace in traces[:1] if not _is_complaint(trace["prompt"], entry)]
        meant = [trace for trace in possible if _gave(trace, entry)] or meant
    elif not earlier:
        meant = []
    if not meant:
        raise UserError("no earlier prompt has been traced in this conversation; say which prompt this is about")
    return _with_its_subject(traces[traces.index(meant[0]) :])


def _is_complaint(prompt: str, entry: Note) -> bool:
    """In English only, since it is a second guard."""
    text = prompt.lower()
    names_it = "-" in entry.id and entry.id.lower() in text
    return bool((names_it or re.search(_RECALL, text)) and re.search(_FAULT, text))


def _gave(trace: dict[str, Any], entry: Note) -> bool:
    given = trace["injected"] + trace.get("hinted", [])
    return any(each["id"] in given and each.get("key", each["path"]) == entry.key for each in trace["candidates"])


def _with_its_subject(traces: list[dict[str, Any]]) -> str:
    """The first trace's prompt. A follow-up has its subject from the last prompt that stood by itself."""
    prompt: str = traces[0]["prompt"]
    subject = next((trace["prompt"] for trace in traces if not trace["used_history"]), prompt)
    return prompt if subject == prompt else f"{subject} {prompt}"
