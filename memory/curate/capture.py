"""From a transcript to validated notes in the private store."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from memory.curate.adding import add_note
from memory.curate.drafting import Excerpt, claim_of, draft_notes, excerpts_of
from memory.curate.resemblance import near_duplicates
from memory.curate.retiring import forget, restore
from memory.errors import UserError
from memory.judge import Model, ModelError, Validation, VerdictCache, generate_and_validate, validate
from memory.judge.verdicts import ACCEPT, REJECT
from memory.library import Library
from memory.notes.note import Note
from memory.notes.reasons import PENDING
from memory.search.index import Entry
from memory.search.query import Query

_KNOWN_NOTES_SHOWN = 10


@dataclass(frozen=True)
class Outcome:
    # "saved", "pending", "rejected", "duplicate" or "skipped".
    result: str
    description: str
    reason: str
    id: str = ""
    path: str = ""


class Capturer:
    """The caller holds the "capture" lock, so that no stretch of a transcript is taken twice."""

    def __init__(self, library: Library, model: Model) -> None:
        self._library, self._model = library, model
        self._verdicts = VerdictCache()

    def unread(self, transcript: str) -> list[Excerpt]:
        path = os.path.realpath(transcript)
        position = self._library.capture_cursors().get(path, 0)
        return list(excerpts_of(path, position if position <= os.path.getsize(path) else 0))

    def capture(self, transcript: str, excerpts: list[Excerpt]) -> Iterator[Outcome]:
        """A failure to draft raises, and leaves the cursor before that excerpt."""
        for excerpt in excerpts:
            _, found = self._library.search(Query(excerpt.text), _KNOWN_NOTES_SHOWN)
            known = [entry for entry, _ in found]
            try:
                drafts = draft_notes(excerpt.text, known, self._model)
            except ModelError as error:
                # It would be refused every time, and block all that follows it.
                if error.kind != "refusal":
                    raise
                drafts = []
                yield Outcome("skipped", "a part of the conversation", str(error))
            for draft in drafts:
                yield self._twin_of(draft) or self._validate_and_save(draft, excerpt.text, known)
            self._library.move_capture_cursor(os.path.realpath(transcript), excerpt.end)

    def unjudged(self) -> list[Entry]:
        """Drafts that wait only because the judge could not be reached."""
        pending = (entry for entry in self._library.entries() if entry.hidden == PENDING)
        return [entry for entry in pending if self._library.annotation(entry).get("unjudged")]

    def judge_again(self) -> Iterator[Outcome]:
        for entry in self.unjudged():
            note = entry.note
            claim, source = claim_of(note), self._library.annotation(entry)["source"]
            validation = validate(claim, source, self._model, cache=self._verdicts)
            if validation.cause:
                return
            doubt = self._doubt(note, validation)
            self._annotate(entry, claim, source, validation, doubt)
            if validation.verdict == REJECT:
                forget(self._library, entry, "rejected")
            elif not doubt:
                restore(self._library, entry)
            result = "rejected" if validation.verdict == REJECT else "pending" if doubt else "saved"
            yield Outcome(result, note.summary, doubt or validation.reasoning, entry.id, entry.path)

    def _validate_and_save(self, draft: Note, source: str, known: list[Entry]) -> Outcome:
        def generate(objection: str) -> str:
            nonlocal draft
            if objection:
                mended = draft_notes(source, known, self._model, claim_of(draft), objection)
                if not mended:
                    raise UserError(f"the draft was withdrawn after this objection: {objection}")
                draft = mended[0]
            return claim_of(draft)

        generated = generate_and_validate(generate, source, self._model, cache=self._verdicts)
        validation = generated.validation
        if validation.verdict == REJECT:
            return Outcome("rejected", draft.summary, validation.reasoning)
        twin = self._twin_of(draft) if len(generated.attempts) > 1 else None
        if twin:
            return twin
        doubt = self._doubt(draft, validation)
        draft.status = "pending" if doubt else ""
        entry = add_note(self._library, draft, "private")
        self._annotate(entry, generated.text, source, validation, doubt)
        return Outcome(draft.status or "saved", draft.summary, doubt or validation.reasoning, entry.id, entry.path)

    def _twin_of(self, draft: Note) -> Outcome | None:
        """Hidden notes count too, so that what was forgotten stays so, unless the draft undoes a later note."""
        entries = [
            entry for entry in self._library.entries() if entry.hidden in (None, PENDING) or not draft.supersedes
        ]
        wording = _wording(draft.body)
        for entry in entries:
            note = entry.note
            if wording in (_wording(note.body), _wording(note.description), _wording(note.text)):
                return Outcome("duplicate", draft.summary, f"{entry.id} already says so", entry.id, entry.path)
        return None

    def _doubt(self, draft: Note, validation: Validation) -> str:
        """Why a person should look first, or "". Words alone cannot tell a repetition from a reversal."""
        if validation.verdict != ACCEPT:
            return validation.reasoning or "The judge was unsure."
        alike = [entry.id for entry, _ in near_duplicates(self._library, draft) if entry.id not in draft.supersedes]
        return f"It may repeat or contradict {', '.join(alike)}." if alike else ""

    def _annotate(self, entry: Entry, claim: str, source: str, validation: Validation, doubt: str) -> None:
        unjudged = bool(validation.cause) or None
        self._library.annotate(entry, claim=claim, source=source, doubt=doubt or None, unjudged=unjudged)


def _wording(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
