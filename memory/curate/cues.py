"""Cues: lines that a developer might type when a note applies. They are searched, and never injected."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from memory.errors import UserError
from memory.library import Library
from memory.llm.fence import FENCE_RULE, fenced
from memory.llm.model import Model, ModelError, Request
from memory.llm.reply import find_object, texts_in
from memory.notes.note import Note
from memory.search.index import Entry
from memory.text.clipping import head_and_tail, one_line
from memory.text.secrets import redact

BATCH_SIZE = 8
MAX_CUES = 10
NOTE_CHARS = 2500
GUIDANCE = (
    "For each note, write five cues. A cue is a short line that a developer who has forgotten the note might type to"
    " a coding assistant at a moment when the note would help: a task, a question, or a symptom. Prefer the everyday"
    " words for things to the note's own, since those are already searchable. Make the five differ, and make each"
    " specific enough that it would not fit unrelated work. Write in the note's language."
)
_SYSTEM = f"""{GUIDANCE}

{FENCE_RULE}

Each note starts with a line "id: ...". Answer with one JSON object that has every id:
{{"cues": {{"the-id": ["a cue", "another"]}}}}"""


def needing_cues(library: Library) -> list[Entry]:
    """Live notes with no cues, or with cues that a model wrote for an earlier text. An author's own are left alone."""

    def is_needy(entry: Entry) -> bool:
        note = entry.note
        if note.cues and note.cues_for in ("", note.digest):
            return False
        return library.annotation(entry).get("cues_for") != note.digest

    return list(filter(is_needy, library.live()))


def text_for_cues(note: Note) -> str:
    return head_and_tail(redact(f"{note.name}\n{note.text}".strip()), NOTE_CHARS)


def save_cues(library: Library, entry: Entry, cues: object) -> None:
    note = entry.note
    lines = list(dict.fromkeys(one_line(redact(cue), 200) for cue in texts_in(cues)))[:MAX_CUES]
    if not lines:
        raise UserError("its cues must be a list of strings")
    has_authors_cues = note.cues and not note.cues_for
    if library.may_edit(entry) and not has_authors_cues:
        library.edit(entry, {"cues": lines, "cues_for": note.digest})
    else:
        library.annotate(entry, cues=lines, cues_for=note.digest)


def enrich(library: Library, notes: Sequence[Entry], model: Model) -> Iterator[tuple[Entry, str]]:
    """Yield each note with "" or what went wrong. Each batch is saved as it comes, so a new run goes on from there.

    A bad reply costs only its batch. Any other ModelError ends the run, since the next call would meet it too.
    """
    for start in range(0, len(notes), BATCH_SIZE):
        batch = notes[start : start + BATCH_SIZE]
        sections = {f"note_{n}": f"id: {entry.id}\n{text_for_cues(entry.note)}" for n, entry in enumerate(batch)}
        try:
            reply = model(Request(_SYSTEM, fenced(**sections), 200 + 300 * len(batch)))
            written = find_object(reply.text, "cues", dict)["cues"]
        except ModelError as error:
            if not error.is_about_the_reply:
                raise
            yield from ((entry, str(error)) for entry in batch)
            continue
        for entry in batch:
            try:
                save_cues(library, entry, written.get(entry.id))
            except (UserError, OSError) as error:
                yield entry, str(error) if entry.id in written else "the model wrote no cues for it"
            else:
                yield entry, ""
