"""The values that pass from one stage of the hook to the next."""

from __future__ import annotations

from collections import namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence
    from typing import Optional

    from memory.claude.transcript import Turn
    from memory.index.query import Query
    from memory.index.rank import Match
    from memory.library import Library
    from memory.notes.note import Note

    # It returns None when no call to a model is due.
    Judge = Callable[["Question"], Optional["Verdict"]]

_WORDING = {
    "full": "injected",
    "hint": "hinted at",
    "seen": "already in this session",
    "seen hint": "already hinted at",
    "unsure": "below the confidence threshold of {}",
    "weak": "too weak a match for a hint",
    "common": "it shares only common words",
    "behind": "far behind the best match",
    "not kept": "not kept by the judge",
    "wrong": "left out, as you said it was wrong for such a prompt",
    "too many": "past the limit of {} notes",
    "too many hints": "past the limit of {} hints",
    "no room": "no room within {} characters",
    "retry": "it has blocked this once already",
}


class Outcome(namedtuple("Outcome", "kind detail", defaults=[""])):
    """Whether a note is injected in full or as a hint, or else why it is not."""

    __slots__ = ()

    def __str__(self) -> str:
        return _WORDING[self.kind].format(self.detail)


FULL, HINT, SEEN, SEEN_HINT = Outcome("full"), Outcome("hint"), Outcome("seen"), Outcome("seen hint")
RETRY = Outcome("retry")


class Candidate(namedtuple("Candidate", "note match confidence place share_of_best")):
    """A note that a search found."""

    __slots__ = ()
    note: Note
    match: Match
    # How far the match stands out, for a query of this size. It is no probability: a strong match passes 1.
    confidence: float
    # From 0.
    place: int
    share_of_best: float


class Found(namedtuple("Found", "query terms candidates")):
    """What a search gave."""

    __slots__ = ()
    query: Query
    # The terms that were searched for, each with its strength.
    terms: dict[str, float]
    # The best first.
    candidates: list[Candidate]


class Trigger(namedtuple("Trigger", "field call target can_block prefix", defaults=["", "", False, ""])):
    """A trigger that has matched: the note's field, the id of the tool call, and the file or command that matched."""

    __slots__ = ()
    field: str
    call: str
    target: str
    can_block: bool
    # The value of `before` that matched.
    prefix: str


class Choice(
    namedtuple("Choice", "note outcome score confidence terms feedback trigger", defaults=[0.0, 0.0, (), None, None])
):
    """A note that a search or a trigger found, and what is to become of it."""

    __slots__ = ()
    note: Note
    outcome: Outcome
    score: float
    confidence: float
    # The terms of the query that the note has.
    terms: Sequence[str]
    # What the user said of this note for a prompt like this one: "wrong" or "missed", and that prompt.
    feedback: tuple[str, str] | None
    trigger: Trigger | None


class Question(namedtuple("Question", "prompt seed turns candidates terms seen library")):
    """What the relevance judge is asked. Its texts still hold their secrets."""

    __slots__ = ()
    prompt: str
    # The prompt as Claude Code sent it, which seeds the shuffle.
    seed: str
    turns: list[Turn]
    # The search's matches that Claude has not seen, the best first.
    candidates: list[Choice]
    # The terms that were searched for, each with its strength.
    terms: dict[str, float]
    # The versions of the notes that must stay out of the pool.
    seen: Collection[str]
    library: Library


class Verdict(
    namedtuple(
        "Verdict",
        "shown kept failure_kind failure model input_tokens output_tokens notice",
        defaults=["", "", "", 0, 0, ""],
    )
):
    """The relevance judge's answer."""

    __slots__ = ()
    # In the order of the request.
    shown: list[Note]
    # The best first, or None after a failure.
    kept: list[Note] | None
    failure_kind: str
    failure: str
    model: str
    input_tokens: int
    output_tokens: int
    # A line for the user's screen.
    notice: str


class Result(namedtuple("Result", "moment call choices blocks text found verdict counts milliseconds")):
    """What the hook did about one event."""

    __slots__ = ()
    # The event's name in `retrieval.moments` and in traces, and the id of the tool call that it is about.
    moment: str
    call: str
    choices: list[Choice]
    # The choices for which the call is blocked.
    blocks: list[Choice]
    # What Claude gets.
    text: str
    # None if nothing was searched for, or if the judge was not asked.
    found: Found | None
    verdict: Verdict | None
    # New blocks, retries of blocked calls, and hints that Claude opened.
    counts: tuple[int, int, int]
    # For each stage.
    milliseconds: dict[str, float]

    def notes(self, *outcomes: Outcome) -> list[Note]:
        return [choice.note for choice in self.choices if choice.outcome in outcomes]
