"""From a transcript to validated notes in the private store."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memory.curate.adding import save_note
from memory.curate.drafting import claim_of, draft_notes
from memory.curate.excerpts import Excerpt, unread_excerpts
from memory.curate.known_notes import KnownNotes
from memory.curate.occasions import dropped_occasions
from memory.curate.retiring import forget
from memory.curate.vetting import Vetted, vet
from memory.errors import UserError
from memory.judge import Model, ModelError, VerdictCache
from memory.judge.verdicts import ACCEPT, REJECT
from memory.library import Library
from memory.notes.note import Note
from memory.notes.reasons import PENDING, Reason

# After this many, an excerpt is skipped, and a draft is left to a person.
MAX_BAD_REPLIES = 3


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
        self._verdicts, self._known = VerdictCache(), KnownNotes(library)

    def unread(self, transcripts: Sequence[str]) -> dict[str, list[Excerpt]]:
        """By real path."""
        cursors = self._library.capture_cursors()
        return {path: unread_excerpts(path, cursors.get(path, 0)) for path in map(os.path.realpath, transcripts)}

    def unjudged(self) -> list[Note]:
        """Drafts that wait only because a call gave no answer."""
        return [entry for entry in self._known.pending() if self._library.annotation(entry).get("unjudged")]

    def run(self, unread: dict[str, list[Excerpt]]) -> Iterator[Outcome]:
        """A failure to draft raises. That transcript stays marked as unfinished, and its cursor stays put."""
        bad_replies = self._library.unfinished_captures()
        # Marked before the first call, since the run may be killed during it.
        for path in list(unread)[:1]:
            self._library.mark_capture(path, bad_replies.get(path, 0))
        with self._library.batch:
            yield from self._judge_again()
            for path, excerpts in unread.items():
                for excerpt in excerpts:
                    self._library.mark_capture(path, bad_replies.get(path, 0))
                    yield from self._capture(path, excerpt, bad_replies.pop(path, 0))
                    self._library.move_capture_cursor(path, excerpt.end)
                self._library.mark_capture(path, None)

    def _capture(self, transcript: str, excerpt: Excerpt, bad_replies: int) -> Iterator[Outcome]:
        known = self._known.about(excerpt.text)
        try:
            drafts = draft_notes(excerpt.text, known, self._model)
        except ModelError as error:
            if not error.is_about_the_reply:
                raise
            if error.kind != "refusal" and bad_replies + 1 < MAX_BAD_REPLIES:
                self._library.mark_capture(transcript, bad_replies + 1)
                raise
            # It would fail every time, and block all that follows it.
            yield Outcome("skipped", "a part of the conversation", str(error))
            return
        for draft in drafts:
            yield self._as_duplicate(draft) or self._settle(
                vet(draft, excerpt.text, known, self._model, self._verdicts), excerpt.text, known
            )

    def _judge_again(self) -> Iterator[Outcome]:
        for entry in self.unjudged():
            source, known = self._library.annotation(entry)["source"], self._known.named(entry.supersedes)
            vetted = vet(entry, source, known, self._model, self._verdicts)
            if vetted.is_outage:
                return
            try:
                self._library.require_unchanged(entry)
                yield self._settle(vetted, source, known, entry)
            except (UserError, OSError) as error:
                yield Outcome("skipped", entry.summary, str(error), entry.id, entry.path)

    def _settle(self, vetted: Vetted, source: str, known: list[Note], waiting: Note | None = None) -> Outcome:
        """`waiting` is the pending note that holds the draft, if an earlier run saved one."""
        draft, library = vetted.draft, self._library
        bad_replies = library.annotation(waiting).get("bad_replies", 0) if waiting else 0
        if vetted.is_unjudged and not vetted.is_outage:
            bad_replies += 1
        rejected = Outcome("rejected", draft.summary, vetted.reason) if vetted.verdict == REJECT else None
        unsaved = rejected or self._as_duplicate(draft, waiting)
        if unsaved:
            self._reject(waiting)
            return replace(unsaved, id=waiting.id, path=waiting.path) if rejected and waiting else unsaved
        replaced = [entry for entry in known if entry.id in draft.supersedes]
        doubt = self._doubt(vetted, replaced)
        entry = self._save(draft, "pending" if doubt else "", replaced, waiting)
        is_worth_a_retry = vetted.is_unjudged and bad_replies < MAX_BAD_REPLIES
        progress = {"doubt": doubt or None, "unjudged": is_worth_a_retry or None, "bad_replies": bad_replies or None}
        library.annotate(entry, claim=claim_of(draft, source), source=source, **progress)
        return Outcome("pending" if doubt else "saved", draft.summary, doubt or vetted.reason, entry.id, entry.path)

    def _save(self, draft: Note, status: str, replaced: list[Note], waiting: Note | None) -> Note:
        draft.status = status
        if waiting and claim_of(draft) == claim_of(waiting):
            entry = waiting
            self._library.edit(entry, {"status": status, "supersedes": [old.id for old in replaced]})
        else:
            entry = save_note(self._library, draft, "private", replaced)
            self._reject(waiting)
        self._known.record(entry, PENDING if status else None)
        for old in [] if status else replaced:
            self._known.record(old, Reason("superseded", entry.id))
        return entry

    def _reject(self, waiting: Note | None) -> None:
        if waiting:
            forget(self._library, waiting, "rejected")
            self._library.annotate(waiting, unjudged=None)
            self._known.record(waiting, Reason("status", "rejected"))

    def _as_duplicate(self, draft: Note, waiting: Note | None = None) -> Outcome | None:
        twin = self._known.twin_of(draft, but=waiting)
        return Outcome("duplicate", draft.summary, f"{twin.id} already says so", twin.id, twin.path) if twin else None

    def _doubt(self, vetted: Vetted, replaced: list[Note]) -> str:
        """Why a person should look first, or "". Words alone cannot tell a repetition from a reversal."""
        if vetted.verdict != ACCEPT:
            return vetted.reason or "The judge was unsure."
        for old in replaced:
            try:
                self._library.require_unchanged(old)
            except UserError:
                return f"It would supersede {old.id}, which was changed after the judge had read it."
        # The judge reads only the texts, and the rule may have been changed or dropped.
        dropped = dropped_occasions(vetted.draft, replaced)
        if dropped:
            return " ".join(dropped)
        alike = [entry.id for entry in self._known.like(vetted.draft) if entry.id not in vetted.draft.supersedes]
        return f"It may repeat or contradict {', '.join(alike)}." if alike else ""
