"""The values that pass from stage to stage: a trigger gives a need, gathering a pool, and the judge a verdict."""

from __future__ import annotations

from memory.index.bm25f import Match

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

    from memory.config import Config
    from memory.index.query import Query
    from memory.notes.note import Note
    from memory.notes.reasons import Reason

    # For each candidate: INJECTED, HINTED, or why it is neither.
    Outcomes = dict["Candidate", Reason]

NO_MATCH = Match(0.0, 0.0, [])


class Need:
    """What a moment calls for: the notes that match `query`, or those that `asked` for it. With neither, nothing."""

    def __init__(
        self,
        moment: str,
        subject: str = "",
        *,
        skipped: str = "",
        query: Query | None = None,
        asked: Sequence[Candidate] = (),
        rate: Callable[[Pool, Config], Outcomes] = lambda pool, config: {},
        used_history: bool = False,
        judge_seed: str = "",
        most: int | None = None,
        opening: str = "",
        holds: bool = False,
        marks: Collection[str] = (),
        request: str = "",
    ) -> None:
        # `subject` is the prompt, error, path or command, without its secrets.
        self.moment, self.subject, self.skipped = moment, subject, skipped
        self.query, self.asked, self.used_history = query, asked, used_history
        # Decides without a model.
        self.rate = rate
        # What the judge's shuffle is seeded with; "" at a moment when no model is asked.
        self.judge_seed = judge_seed
        # In place of `retrieval.max_inject`, and of the wrapper's usual first line.
        self.most, self.opening = most, opening
        # A command waits on these notes, so they are given even if Claude has had them.
        self.holds = holds
        # Added to the context whatever is given.
        self.marks = marks
        # Something to ask of Claude, in place of any note.
        self.request = request


class Candidate:
    """One that asked to be given has no match. Its `mark` is added to the context if it is given."""

    def __init__(self, entry: Note, match: Match = NO_MATCH, confidence: float = 0.0, *, mark: str = "") -> None:
        self.entry, self.match, self.confidence, self.mark = entry, match, confidence, mark
        # What the user has said of this note for such a prompt: "wrong" or "missed", and their prompt of then.
        self.feedback = ("", "")
        # The scores that it is measured against, the best first and its own included.
        self.rivals = [match.score]
        # How many of the typed words it has, without those that only steer; and how many are not everyday ones.
        self.words = self.telling_words = 0

    @property
    def is_best(self) -> bool:
        return self.match.score == self.rivals[0]


class Pool:
    def __init__(self, terms: dict[str, float], candidates: list[Candidate], for_judge: list[Candidate]) -> None:
        self.terms = terms
        # The best first. Those that Claude already has still set the standard for the gate, but no judge sees them.
        self.candidates, self.for_judge = candidates, for_judge


class Verdict:
    """What came of asking the judge. `kept` is None after a failure."""

    def __init__(self, shown: list[Candidate]) -> None:
        self.shown = shown
        self.kept: list[Candidate] | None = None
        self.failure_kind = self.failure = self.model = self.notice = ""
        self.input_tokens = self.output_tokens = 0
