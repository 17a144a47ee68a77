"""Turning transcripts into checked notes in the private store, resuming where the last run stopped."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from memory.curate.drafting import Excerpt, Vetted, draft_notes, unread_excerpts, vet
from memory.curate.edit import describe_triggers, forget, lost_triggers, require_as_judged, save_note
from memory.curate.enrich import MODEL_TRIGGER_FIELDS, save_model_triggers
from memory.curate.similar import near_duplicates
from memory.errors import UserError
from memory.index.query import Query
from memory.judge import Validation, VerdictCache
from memory.judge.verdicts import ACCEPT, REJECT
from memory.library import Library
from memory.llm.model import Model, ModelError
from memory.notes.note import PENDING, Note
from memory.text.secrets import redact

# After this many, an excerpt is skipped, and a draft is left to a person.
MAX_BAD_REPLIES = 3
_KNOWN_NOTES_SHOWN = 10


@dataclass(frozen=True)
class Outcome:
    """One note in `capture --json`."""

    # "saved", "pending", "rejected", "duplicate" or "skipped".
    result: str
    description: str
    reason: str
    id: str = ""
    path: str = ""


def unread(library: Library, transcripts: Sequence[str]) -> dict[str, list[Excerpt]]:
    """By real path."""
    cursors = library.annotations.capture_cursors()
    return {path: unread_excerpts(path, cursors.get(path, 0)) for path in map(os.path.realpath, transcripts)}


def unjudged_drafts(library: Library) -> list[Note]:
    """Those that are pending only because a call gave no answer."""
    return [note for note in library.notes() if note.hidden == PENDING and library.annotation(note).get("unjudged")]


def capture(library: Library, excerpts: dict[str, list[Excerpt]], model: Model) -> Iterator[Outcome]:
    """The caller must have the "capture" lock, so that no excerpt is taken twice.

    A failure to draft raises. The transcript then stays marked as unfinished, and its cursor does not move.
    """
    annotations, root = library.annotations, library.project.main_root
    bad_replies = annotations.unfinished_captures(root)
    # Marked before the first call, since the run may be killed during it.
    for path in excerpts:
        annotations.mark_capture(path, root, bad_replies.get(path, 0))
    yield from _judge_again(library, model)
    for path in excerpts:
        for excerpt in excerpts[path]:
            try:
                yield from _capture_excerpt(library, excerpt.text, model)
            except ModelError as error:
                if not error.is_about_the_reply:
                    raise
                count = bad_replies.get(path, 0) + 1
                if error.kind != "refusal" and count < MAX_BAD_REPLIES:
                    annotations.mark_capture(path, root, count)
                    raise
                # It would fail every time, and block all that follows it.
                yield Outcome("skipped", "part of a session", str(error))
            annotations.move_capture_cursor(path, excerpt.end)
            annotations.mark_capture(path, root, 0)
            bad_replies[path] = 0
        annotations.mark_capture(path, root, None)


def _capture_excerpt(library: Library, excerpt: str, model: Model) -> Iterator[Outcome]:
    _, found = library.search(Query(excerpt), _KNOWN_NOTES_SHOWN)
    known = [note for note, _ in found]
    for draft in draft_notes(excerpt, known, model):
        yield _as_duplicate(library, draft) or _settle(library, vet(draft, excerpt, known, model), excerpt, known)


def _judge_again(library: Library, model: Model) -> Iterator[Outcome]:
    for note in unjudged_drafts(library):
        annotation = library.annotation(note)
        source = annotation.get("source", "")
        earlier = VerdictCache().get(annotation.get("claim", ""), source)
        objection = annotation.get("doubt", "") if earlier and earlier.judge_verdict == REJECT else ""
        known = [old for old in library.live() if {old.id, old.reference} & set(note.supersedes)]
        vetted = vet(note._replace(supersedes=tuple(old.id for old in known)), source, known, model, objection)
        if vetted.is_outage:
            return
        try:
            library.require_unchanged(note)
            yield _settle(library, vetted, source, known, note)
        except (UserError, OSError) as error:
            yield Outcome("skipped", note.summary, str(error), note.id, note.path)


def _settle(library: Library, vetted: Vetted, source: str, known: list[Note], pending: Note | None = None) -> Outcome:
    """Save, keep pending or drop a draft. `pending` is the note in which an earlier run saved it."""
    if vetted.verdict == REJECT:
        _reject(library, pending)
        place = (pending.id, pending.path) if pending else ()
        return Outcome("rejected", vetted.draft.summary, vetted.reason, *place)
    if duplicate := _as_duplicate(library, vetted.draft, pending):
        _reject(library, pending)
        return duplicate
    replaced = [note for note in known if note.id in vetted.draft.supersedes]
    draft = _with_model_triggers_of(vetted.draft, replaced)
    doubt = redact(vetted.reason or "The judge was unsure.") if vetted.verdict != ACCEPT else ""
    doubt = doubt or _doubt(library, draft, replaced)
    bad_replies = library.annotation(pending).get("bad_replies", 0) if pending else 0
    bad_replies += vetted.is_unjudged and not vetted.is_outage
    note = _save(library, draft._replace(status="pending" if doubt else ""), replaced, pending)
    if not doubt:
        return Outcome("saved", draft.summary, vetted.reason, note.id, note.path)
    unjudged = (vetted.is_unjudged and bad_replies < MAX_BAD_REPLIES) or None
    library.annotate(note, claim=draft.text, source=source, doubt=doubt, unjudged=unjudged, bad_replies=bad_replies)
    # For the next run, and for `report`, which compares it with the person's decision.
    VerdictCache().put(draft.text, source, Validation(vetted.verdict, "", judge_verdict=vetted.judge_verdict))
    return Outcome("pending", draft.summary, doubt, note.id, note.path)


def _with_model_triggers_of(draft: Note, replaced: list[Note]) -> Note:
    """A field that the draft fills would not be inherited, so the values that a model wrote earlier join it."""
    joined: dict[str, Any] = {}
    for field in MODEL_TRIGGER_FIELDS:
        notes = [note for note in (*replaced, draft) if field in note.model_triggers]
        if values := tuple(dict.fromkeys(value for note in notes for value in getattr(note, field))):
            joined[field] = values
    if "files" in joined and any(note.avoid for note in replaced):
        # They would narrow the `avoid` that it inherits.
        joined["files"] = ()
    return draft._replace(model_triggers=tuple(field for field in joined if joined[field]), **joined)


def _doubt(library: Library, draft: Note, replaced: list[Note]) -> str:
    """Why a person should look at a draft that the judge accepted, or ""."""
    for old in replaced:
        try:
            require_as_judged(library, old)
        except (UserError, OSError):
            return f"It would supersede {old.id}, which was changed after the judge had read it."
    # A draft that was pending may have triggers in its file. The judge reads only its text.
    if lost := lost_triggers(draft, replaced):
        return " ".join(lost)
    inherited = {phrase for old in replaced for phrase in describe_triggers(old)}
    if unchecked := [phrase for phrase in describe_triggers(_without_model_triggers(draft)) if phrase not in inherited]:
        return f"Nobody has confirmed that it should be injected {' or '.join(unchecked)}."
    # Words alone cannot tell a repetition from a reversal.
    alike = [note.id for note, _ in near_duplicates(library, draft) if note.id not in draft.supersedes]
    return f"It may repeat or contradict {', '.join(alike)}." if alike else ""


def _save(library: Library, draft: Note, replaced: list[Note], pending: Note | None) -> Note:
    if pending and draft.text == pending.text:
        library.edit(pending, {"status": draft.status, "supersedes": [old.reference for old in replaced]})
        library.annotate(pending, model_triggers=None, claim=None, source=None, doubt=None, unjudged=None)
        note = library.find(pending.key)
    else:
        note = save_note(library, _without_model_triggers(draft), "private", replaced)
        _reject(library, pending)
    triggers = {field: list(getattr(draft, field)) for field in draft.model_triggers}
    if draft.status:
        # Nothing is blocked yet, so the user is not told. `review` lists these triggers.
        library.annotate(note, model_triggers=triggers or None)
    else:
        save_model_triggers(library, note, triggers)
    return note


def _without_model_triggers(draft: Note) -> Note:
    emptied: dict[str, Any] = dict.fromkeys(draft.model_triggers, ())
    return draft._replace(model_triggers=(), **emptied)


def _reject(library: Library, pending: Note | None) -> None:
    if pending:
        forget(library, pending, "rejected")


def _as_duplicate(library: Library, draft: Note, pending: Note | None = None) -> Outcome | None:
    """Hidden notes count too, so that what was forgotten stays so, unless the draft undoes a later note."""
    wording = _normalized(draft.body or draft.text)
    for note in library.notes():
        counts = (note.hidden in (None, PENDING) or not draft.supersedes) and not (pending and note.key == pending.key)
        if counts and any(_normalized(text) == wording for text in {note.body, note.description, note.text}):
            return Outcome("duplicate", draft.summary, f"{note.id} already says so", note.id, note.path)
    return None


def _normalized(text: str) -> str:
    """Other punctuation counts, since `x < 5` is not `x > 5`."""
    return " ".join(text.casefold().replace("`", "").split()).rstrip(".!")
