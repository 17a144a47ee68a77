"""Capture: a model drafts notes from a session, a judge checks each draft, and those that pass are saved.

A run resumes at the first excerpt that the last one did not finish, so an outage loses nothing.
"""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from memory.claude.transcript import live_records_from, turn_in
from memory.curate.edit import require_as_judged, save_note, without_secrets
from memory.curate.enrich import marks_of
from memory.curate.similar import near_duplicates
from memory.errors import UserError
from memory.index.query import Query
from memory.judge import Validation, VerdictCache, validate
from memory.judge.validation import ACCEPT, LOW_CONFIDENCE, REJECT, RETRIES, STATUSES
from memory.library import Library
from memory.llm import prompting
from memory.llm.model import Model, ModelError, Reply, Request
from memory.llm.prompting import FENCE_RULE, OBJECTION_RULE, fenced, find_object, text_in, texts_in
from memory.notes.note import PENDING, Note
from memory.text.secrets import redact
from memory.text.strings import head_and_tail, one_line

EXCERPT_CHARS = 16_000
TURN_CHARS = 6000
# After this many, an excerpt is skipped, since it would hold up all that follow it.
MAX_BAD_REPLIES = 3
_KNOWN_NOTES_SHOWN = 10
_KNOWN_NOTE_CHARS = 400
# The judge must read all of a note before it is hidden.
_MAX_REPLACED_CHARS = 8000
_MAX_CUES = 10

_TASK = """You read part of a conversation between a developer and a coding assistant, and write down what the \
assistant should still know in a month. Most conversations contain nothing of the kind, and an empty list is then the \
right answer.

Worth a note: a decision and its reason; a correction that the developer made; the cause and cure of a problem that \
will come back; a constraint of the project. Not worth one: progress on the task, plans, guesses, general knowledge, \
what the code plainly shows, any credential, and anything that the saved notes already say.

A note states one fact, makes sense without the conversation, and claims no more than was said. Write it in the \
developer's language, and copy commands and paths exactly, in backticks. \
Suppose the developer said "no, thumbnails stay PNG, the kiosk's browser can't show WebP".
- Good: "Keep thumbnails as PNG, because the kiosk's browser cannot show WebP." It has the rule and its reason.
- Bad: "Changed the images back as asked." It reports progress, and means nothing a month later.
- Bad: "Never use WebP." It claims more than was said, and drops the reason.

Give each note five cues: short lines that the developer might type when the note would help, in other words than the \
note's. Here "pictures are blank on the lobby screen" is a good one, and "thumbnails PNG" a bad one. If it makes one \
of the saved notes untrue, list the id that opens that note's line under "supersedes"."""
_SHAPE = """Answer with one JSON object of this shape:
{"notes": [{"name": <a few words>, "description": <the fact in one line>, "type": <"decision", "correction", "fix" \
or "constraint">, "body": <the fact, why, and when it applies>, "cues": <list of strings>, \
"supersedes": <list of ids>}]}"""
_DRAFT_SYSTEM = f"{_TASK}\n\nWrite at most five notes.\n\n{FENCE_RULE}\n\n{_SHAPE}"
_REDRAFT_SYSTEM = f"""{_TASK}

This time, write one note at most. A checker rejected the draft in the section "rejected_draft". Answer with that note \
corrected, with all its fields, or with an empty list if the conversation does not support it.

{FENCE_RULE} {OBJECTION_RULE}

{_SHAPE}"""
_REPLACE_SYSTEM = f"""A new note was written from a conversation, which is the source. Its writer says that it \
replaces an old note, which would then never be shown again. Decide whether it does.

The verdict is "accept" when the source shows that the old note is now untrue, and nothing else that matters would \
be lost with it; "reject" when the old note is about something else, or is still true; and "low_confidence" when a \
person should look, as when only a part of the old note is out of date.

{FENCE_RULE}

Answer with one JSON object of this shape:
{{"reasoning": <one sentence>, "verdict": <your verdict>}}"""


class Excerpt(NamedTuple):
    """As much of a session as fits one call, without secrets."""

    text: str
    # The offset in the transcript at which the next excerpt starts.
    end: int


@dataclass(frozen=True)
class Outcome:
    """One note in `capture --json`."""

    # "saved", "pending", "rejected", "duplicate" or "skipped".
    result: str
    description: str
    reason: str
    id: str = ""
    path: str = ""


def unread_excerpts(library: Library, path: str, until: float = math.inf) -> Iterator[Excerpt]:
    """What is not yet captured of a transcript, up to an offset. A prompt stays with its answer if both fit."""
    if not os.path.isfile(path):
        return
    offset = library.annotations.capture_cursors().get(path, 0)
    if offset > os.path.getsize(path):
        # The file was rewritten.
        offset = 0
    lines: list[str] = []
    size = 0
    for record, end in live_records_from(path, offset):
        if end > until:
            break
        if turn := turn_in(record):
            if size > (EXCERPT_CHARS if turn.role == "user" else 2 * EXCERPT_CHARS):
                yield Excerpt("\n\n".join(lines), offset)
                lines, size = [], 0
            # Indented, so that no line of a turn can pass for the start of another.
            text = head_and_tail(redact(turn.text), TURN_CHARS).replace("\n", "\n  ")
            lines.append(f"{turn.role}: {text}")
            size += len(text)
        offset = end
    if lines:
        yield Excerpt("\n\n".join(lines), offset)


def capture(library: Library, path: str, excerpts: list[Excerpt], model: Model) -> Iterator[Outcome]:
    """The caller must have the "capture" lock. If a ModelError is raised, the transcript stays marked as unfinished."""
    annotations, root = library.annotations, library.project.main_root
    bad_replies = annotations.unfinished_captures(root).get(path, 0)
    for excerpt in excerpts:
        # Marked before the call, since the run may be killed during it.
        annotations.mark_capture(path, root, bad_replies)
        try:
            yield from _capture_excerpt(library, excerpt.text, model)
        except ModelError as error:
            bad_replies += error.is_about_the_reply
            if bad_replies < MAX_BAD_REPLIES and error.kind != "refusal":
                annotations.mark_capture(path, root, bad_replies)
                raise
            yield Outcome("skipped", "part of a session", str(error))
        annotations.move_capture_cursor(path, excerpt.end)
        bad_replies = 0
    annotations.mark_capture(path, root, None)


def _capture_excerpt(library: Library, excerpt: str, model: Model) -> Iterator[Outcome]:
    _, found = library.search(Query(excerpt), _KNOWN_NOTES_SHOWN)
    known = [note for note, _ in found]
    for draft in _draft_notes(excerpt, known, model):
        yield _capture_draft(library, draft, excerpt, known, model)


def _capture_draft(library: Library, draft: Note, excerpt: str, known: list[Note], model: Model) -> Outcome:
    """A draft that the judge rejects is rewritten from the objection, a few times."""
    for retries_left in range(RETRIES, -1, -1):
        if same := _note_that_says_the_same(library, draft):
            return Outcome("duplicate", draft.summary, f"{same.id} already says so", same.id, same.path)
        validation = _validate(draft, excerpt, model)
        if validation.verdict != REJECT:
            replaced = [note for note in known if note.id in draft.supersedes]
            if validation.verdict == ACCEPT:
                validation, replaced = _confirm_replacements(validation, draft, replaced, excerpt, model)
            return _save(library, draft, replaced, validation, excerpt)
        objection = validation.reasoning or "The draft was rejected."
        redrafts = _draft_notes(excerpt, known, model, draft.text, objection) if retries_left else []
        if not redrafts:
            break
        draft = redrafts[0]
    return Outcome("rejected", draft.summary, objection)


def _draft_notes(excerpt: str, known: list[Note], model: Model, rejected: str = "", objection: str = "") -> list[Note]:
    saved = "\n".join(f"{note.id}: {one_line(redact(note.text), _KNOWN_NOTE_CHARS)}" for note in known)
    message = fenced(saved_notes=saved, conversation=excerpt, rejected_draft=rejected, objection=objection)
    system = _REDRAFT_SYSTEM if objection else _DRAFT_SYSTEM
    listed = find_object(model(Request(system, message, 3000)).text, "notes", list)["notes"]
    drafts = [draft for item in prompting.objects_in(listed) if (draft := _draft(item, known)).body]
    if listed and not drafts:
        raise prompting.unreadable("none of its notes has any text")
    return drafts


def _draft(item: dict[str, Any], known: list[Note]) -> Note:
    """It supersedes only notes that the model was shown. It has no triggers, which are left to enrich."""
    draft = Note(
        name=text_in(item.get("name")),
        description=text_in(item.get("description")),
        type=text_in(item.get("type")),
        body=text_in(item.get("body")) or text_in(item.get("description")),
        cues=tuple(texts_in(item.get("cues"))[:_MAX_CUES]),
        supersedes=tuple(note.id for note in known if note.id in texts_in(item.get("supersedes"))),
    )
    draft = without_secrets(draft)
    if draft.cues and draft.description:
        return draft._replace(cues_for=draft.digest, model_cues=marks_of(draft.cues))
    return draft


def _validate(draft: Note, excerpt: str, model: Model) -> Validation:
    """Unlike `validate`, it raises if the model cannot be reached, since that says nothing about the draft."""
    errors: list[ModelError] = []

    def watched(request: Request) -> Reply:
        try:
            return model(request)
        except ModelError as error:
            errors.append(error)
            raise

    validation = validate(draft.text, excerpt, watched)
    if errors and not errors[0].is_about_the_reply:
        raise errors[0]
    return validation


def _confirm_replacements(
    accepted: Validation, draft: Note, named: list[Note], excerpt: str, model: Model
) -> tuple[Validation, list[Note]]:
    """The draft's verdict, and those of the notes that it names which the judge does not find still true."""
    validation, replaced = accepted, []
    for old in named:
        verdict, reason = _replaces(draft, old, excerpt, model)
        if verdict != REJECT:
            replaced.append(old)
        if verdict == LOW_CONFIDENCE:
            validation = replace(accepted, verdict=verdict, reasoning=f"It may not replace {old.id}. {reason}")
    return validation, replaced


def _replaces(new: Note, old: Note, excerpt: str, model: Model) -> tuple[str, str]:
    if len(old.text) > _MAX_REPLACED_CHARS:
        return LOW_CONFIDENCE, "That note is too long for the judge."
    message = fenced(source=excerpt, new_note=new.text, old_note=old.text or old.name)
    try:
        reply = find_object(model(Request(_REPLACE_SYSTEM, message, 400)).text, "verdict", str)
        return prompting.choice_in(reply, "verdict", STATUSES), text_in(reply.get("reasoning"))
    except ModelError as error:
        if not error.is_about_the_reply:
            raise
        return LOW_CONFIDENCE, f"The judge gave no verdict: {error}"


def _save(library: Library, draft: Note, replaced: list[Note], validation: Validation, excerpt: str) -> Outcome:
    """If there is any doubt, the note is saved as pending, with the excerpt for `review` to show."""
    doubt = redact(_doubt(library, draft, replaced, validation))
    note = save_note(library, draft._replace(status="pending" if doubt else ""), "private", replaced)
    if not doubt:
        return Outcome("saved", draft.summary, validation.reasoning, note.id, note.path)
    library.annotate(note, claim=draft.text, source=excerpt, doubt=doubt)
    # For `report`, which compares it with the person's decision.
    VerdictCache().put(draft.text, excerpt, Validation(validation.verdict, "", judge_verdict=validation.judge_verdict))
    return Outcome("pending", draft.summary, doubt, note.id, note.path)


def _doubt(library: Library, draft: Note, replaced: list[Note], validation: Validation) -> str:
    """Why a person should look at the draft, or ""."""
    if validation.verdict != ACCEPT:
        return validation.reasoning or "The judge was unsure."
    for old in replaced:
        try:
            require_as_judged(library, old)
        except (UserError, OSError):
            return f"It would supersede {old.id}, which was changed after the judge had read it."
    # Words alone cannot tell a repetition from a reversal.
    replaced_keys = {old.key for old in replaced}
    alike = [note.id for note in near_duplicates(library, draft) if note.key not in replaced_keys]
    return f"It may repeat or contradict {', '.join(alike)}." if alike else ""


def _note_that_says_the_same(library: Library, draft: Note) -> Note | None:
    """Hidden notes count too, so that what was forgotten stays so, unless the draft undoes a later note."""
    wording = _normalized(draft.body)
    for note in library.notes():
        counts = note.hidden in (None, PENDING) or not draft.supersedes
        if counts and wording in map(_normalized, (note.body, note.description, note.text)):
            return note
    return None


def _normalized(text: str) -> str:
    """Other punctuation counts, since `x < 5` is not `x > 5`."""
    return " ".join(text.casefold().replace("`", "").split()).rstrip(".!")
