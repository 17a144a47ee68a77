"""Capture's questions to a model: drafting notes from an excerpt of a session, and checking each draft."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from memory.claude.transcript import live_records_from, turn_in
from memory.curate.edit import without_secrets
from memory.curate.enrich import MODEL_TRIGGER_FIELDS, TRIGGER_GUIDANCE, marks_of
from memory.errors import UserError
from memory.judge import generate_and_validate
from memory.judge.verdicts import ACCEPT, LOW_CONFIDENCE, REJECT, STATUSES
from memory.llm.model import Model, ModelError, Reply, Request
from memory.llm.prompting import (
    FENCE_RULE,
    OBJECTION_RULE,
    choice_in,
    fenced,
    find_object,
    objects_in,
    text_in,
    texts_in,
    unreadable,
)
from memory.notes.note import Note
from memory.notes.triggers import is_too_broad, prefix_words
from memory.text.secrets import REDACTED, redact
from memory.text.strings import head_and_tail, one_line

EXCERPT_CHARS = 16_000
TURN_CHARS = 6000
# The judge must read all of a note before it is hidden.
_MAX_REPLACED_CHARS = 8000
_KNOWN_NOTE_CHARS = 400
_MAX_VALUES = 10

_TASK = f"""You read part of a conversation between a developer and a coding assistant, and write down what the \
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
of the saved notes untrue, list the id that opens that note's line under "supersedes".

{TRIGGER_GUIDANCE}
Use only commands, paths and messages that come up in the conversation."""
_SHAPE = """Answer with one JSON object of this shape:
{"notes": [{"name": <a few words>, "description": <the fact in one line>, "type": <"decision", "correction", "fix" \
or "constraint">, "body": <the fact, why, and when it applies>, "cues": <list of strings>, "supersedes": <list of \
ids>, "before": <list of strings>, "files": <list of strings>, "errors": <list of strings>}]}"""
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


class Vetted(NamedTuple):
    # As last redrafted. It supersedes nothing that the judge found still true.
    draft: Note
    verdict: str
    reason: str
    # What the judge said of its text alone, or "".
    judge_verdict: str = ""
    # A call gave no usable answer, so the verdict is low_confidence, and a later run may do better.
    is_unjudged: bool = False
    # The model was not reached, which says nothing about the draft.
    is_outage: bool = False


def unread_excerpts(path: str, cursor: int, until: float = math.inf) -> list[Excerpt]:
    """A transcript that is gone has none. A cursor past the end means that the file was rewritten."""
    if not os.path.isfile(path):
        return []
    return list(_excerpts(path, cursor if cursor <= os.path.getsize(path) else 0, until))


def _excerpts(path: str, offset: int, until: float) -> Iterator[Excerpt]:
    """A prompt stays with its answer where both fit."""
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


def draft_notes(excerpt: str, known: list[Note], model: Model, rejected: str = "", objection: str = "") -> list[Note]:
    """One call. A draft may supersede only the notes in `known`, which the model is shown."""
    saved = "\n".join(f"{note.id}: {one_line(redact(note.text), _KNOWN_NOTE_CHARS)}" for note in known)
    message = fenced(saved_notes=saved, conversation=excerpt, rejected_draft=rejected, objection=objection)
    system = _REDRAFT_SYSTEM if objection else _DRAFT_SYSTEM
    listed = find_object(model(Request(system, message, 3000)).text, "notes", list)["notes"]
    ids = {note.id for note in known}
    drafts = [draft for item in objects_in(listed) if (draft := _draft(item, ids, excerpt)).body]
    if listed and not drafts:
        raise unreadable("none of its notes has any text")
    return drafts


def _draft(item: dict[str, Any], known_ids: set[str], excerpt: str) -> Note:
    """Whatever the reply says, a draft is never pinned and has no `avoid`."""
    fields: dict[str, Any] = {name: text_in(item.get(name)) for name in ("name", "description", "type")}
    for field in MODEL_TRIGGER_FIELDS:
        values = texts_in(item.get(field))[:_MAX_VALUES]
        fields[field] = tuple(value for value in values if _is_usable_trigger(field, value, excerpt))
    draft = Note(
        body=text_in(item.get("body")) or fields["description"],
        cues=tuple(texts_in(item.get("cues"))[:_MAX_VALUES]),
        supersedes=tuple(name for name in dict.fromkeys(texts_in(item.get("supersedes"))) if name in known_ids),
        model_triggers=tuple(field for field in MODEL_TRIGGER_FIELDS if fields[field]),
        **fields,
    )
    draft = without_secrets(draft)
    if draft.cues and draft.description:
        return draft._replace(cues_for=draft.digest, model_cues=marks_of(draft.cues))
    return draft


def _is_usable_trigger(field: str, value: str, excerpt: str) -> bool:
    """It must be narrow, and the session must have named it."""
    names = [value]
    if field == "before":
        # People leave out the program: "before you push".
        words = [word.strip("*") for word in prefix_words(value)]
        names = words[1:] or words
    elif field == "files":
        names = [piece.removeprefix("./").strip("/") for piece in re.split(r"[*?{},]", value)]
    text = " ".join(excerpt.casefold().split())
    is_named = all(" ".join(name.casefold().split()) in text for name in names)
    return is_named and REDACTED not in value and not is_too_broad(field, value)


def vet(draft: Note, source: str, known: list[Note], model: Model, objection: str = "") -> Vetted:
    """Check that the draft is true to its source, and that each note in `known` that it supersedes is now untrue.

    With the `objection` of an earlier run, the draft is rewritten first.
    """
    errors: list[ModelError] = []

    def watched(request: Request) -> Reply:
        try:
            return model(request)
        except ModelError as error:
            errors.append(error)
            raise

    vetted = _check_truth(draft, source, known, watched, objection)
    if vetted.verdict == ACCEPT:
        vetted = _check_replacements(vetted, source, known, watched)
    return vetted._replace(is_outage=any(not error.is_about_the_reply for error in errors))


def _check_truth(draft: Note, source: str, known: list[Note], model: Model, objection: str) -> Vetted:
    is_withdrawn = False

    def generate(new_objection: str) -> str:
        nonlocal draft, is_withdrawn, objection
        objection = new_objection or objection
        if objection:
            redrafts = draft_notes(source, known, model, draft.text, objection)
            is_withdrawn = not redrafts
            if is_withdrawn:
                raise UserError(f"the draft was withdrawn after this objection: {objection}")
            draft = redrafts[0]
        return draft.text

    # Without the verdict cache, which would keep the judge's remarks on a draft that is rejected.
    validation = generate_and_validate(generate, source, model).validation
    if is_withdrawn or not validation.cause:
        return Vetted(draft, validation.verdict, validation.reasoning, validation.judge_verdict)
    if validation.verdict == REJECT:
        reason = f"It could not be redrafted ({validation.cause}) after this objection: {objection}"
        return Vetted(draft, LOW_CONFIDENCE, reason, judge_verdict=REJECT, is_unjudged=True)
    return Vetted(draft, LOW_CONFIDENCE, validation.reasoning, is_unjudged=True)


def _check_replacements(vetted: Vetted, source: str, known: list[Note], model: Model) -> Vetted:
    draft = vetted.draft
    for old in [note for note in known if note.id in draft.supersedes]:
        try:
            verdict, reason = _replaces(draft, old, source, model)
        except ModelError as error:
            verdict, reason = LOW_CONFIDENCE, f"The judge gave no verdict: {error}"
            vetted = vetted._replace(is_unjudged=True)
        if verdict == REJECT:
            draft = draft._replace(supersedes=tuple(name for name in draft.supersedes if name != old.id))
        elif verdict != ACCEPT:
            return vetted._replace(draft=draft, verdict=LOW_CONFIDENCE, reason=f"It may not replace {old.id}. {reason}")
    return vetted._replace(draft=draft)


def _replaces(new: Note, old: Note, source: str, model: Model) -> tuple[str, str]:
    if len(old.text) > _MAX_REPLACED_CHARS:
        return LOW_CONFIDENCE, "That note is too long for the judge."
    message = fenced(source=source, new_note=new.text, old_note=old.text or old.name)
    reply = find_object(model(Request(_REPLACE_SYSTEM, message, 400)).text, "verdict", str)
    return choice_in(reply, "verdict", STATUSES), text_in(reply.get("reasoning"))
