# TRANSITION: hiding reasons are in notes.note; this file goes when recall/ has its own outcomes.
"""What became of a note, and why: a value that code compares and stores, worded here alone."""

from __future__ import annotations

from memory.notes import note
from memory.notes.note import HIDDEN_STATUSES as HIDDEN_STATUSES


_WORDING = {
    # What became of a candidate.
    "injected": "injected",
    "hinted": "given as a hint",
    "had": "already in this conversation",
    "had hint": "already given as a hint",
    "unsure": "below the gate's confidence of {}",
    "weak": "too weak a match for a hint",
    "everyday": "it shares only everyday words",
    "behind": "far behind the best match",
    "not kept": "not kept by the judge",
    "wrong": "left out, as you said it was wrong for such a prompt",
    "too many": "past the limit of {} notes",
    "too many hints": "past the limit of {} hints",
    "no room": "no room within {} characters",
}


class Reason(note.Reason):
    __slots__ = ()

    def __str__(self) -> str:
        return _WORDING[self.kind].format(self.detail) if self.kind in _WORDING else super().__str__()


PENDING, SHADOWED = Reason("status", "pending"), Reason("shadowed")
SPLIT = Reason("split")
INJECTED, HINTED, HAD, HAD_HINT = Reason("injected"), Reason("hinted"), Reason("had"), Reason("had hint")
BY_FEEDBACK = {"wrong": Reason("wrong"), "missed": INJECTED}
