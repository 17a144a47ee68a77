"""What became of a note, and why: a value that code compares and stores, worded here alone."""

from __future__ import annotations

from collections import namedtuple

HIDDEN_STATUSES = frozenset(("pending", "rejected", "retired", "archived", "deprecated", "superseded", "obsolete"))

_WORDING = {
    # Why a note is hidden. The kinds and details are stored in the annotations.
    "status": "{}",
    "expired": "expired on {}",
    "superseded": "superseded by {}",
    "replaced": "replaced by {}",
    "shadowed": "shadowed by this worktree's copy",
    "banner": "marked as obsolete in its text",
    "template": "an unfilled template",
    "copy": "an identical copy of {}",
    # A log is never recalled as a whole.
    "split": "read as its entries",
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


class Reason(namedtuple("Reason", "kind detail", defaults=[""])):
    __slots__ = ()

    def __str__(self) -> str:
        return _WORDING[self.kind].format(self.detail)


PENDING, SHADOWED = Reason("status", "pending"), Reason("shadowed")
SPLIT = Reason("split")
INJECTED, HINTED, HAD, HAD_HINT = Reason("injected"), Reason("hinted"), Reason("had"), Reason("had hint")
BY_FEEDBACK = {"wrong": Reason("wrong"), "missed": INJECTED}
