"""Capturing the conversations of the backlog that are due."""

from __future__ import annotations

import time
from collections.abc import Iterator

from memory.curate.background import pacing
from memory.curate.background.backlog import Backlog
from memory.curate.capture import Capturer, Outcome
from memory.curate.excerpts import unread_excerpts
from memory.library import Library
from memory.llm.model import Model, ModelError

# Failures that may have been billed, or that this very excerpt may always meet. An outage is neither.
_COUNTED_FAILURES = ("timeout", "no client", "HTTP 400", "HTTP 413")


def catch_up(library: Library, backlog: Backlog, model: Model, *, is_paced: bool) -> Iterator[Outcome]:
    """The caller holds the "capture" lock. A failure to reach the model raises, and leaves the rest for later."""
    capturer, has_run = Capturer(library, model), False
    for conversation in backlog.conversations():
        now, cursor = time.time(), library.capture_cursors().get(conversation.transcript, 0)
        unread = unread_excerpts(conversation.transcript, cursor, conversation.size)
        if pacing.keeps_failing(conversation, cursor, now) and unread:
            continue
        if unread and (not is_paced or pacing.is_worth_a_call(conversation, unread, now)):
            has_run, tries = True, pacing.tries_at(conversation, cursor)
            # Counted before the call, since the run may be killed during it.
            backlog.update(conversation, tries=tries + 1, tried_at=now, tried_from=cursor)
            try:
                yield from capturer.run({conversation.transcript: unread})
            except ModelError as error:
                if error.kind not in _COUNTED_FAILURES:
                    backlog.update(conversation, tries=tries)
                if not error.is_about_the_reply:
                    raise
                yield Outcome("put off", "a part of a conversation", str(error))
                continue
            backlog.update(conversation, tries=0, due_at=pacing.next_due(conversation, now))
        if pacing.is_over(conversation, now):
            backlog.remove(conversation)
    if not has_run:
        # Drafts that an earlier run could not have judged.
        yield from capturer.run({})
