"""The values that pass from stage to stage: a trigger gives a need, gathering a pool, and the judge a verdict."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memory.config import Config
    from memory.notes.reasons import Reason
    from memory.search.bm25f import Match
    from memory.search.index import Entry
    from memory.search.query import Query

    # For each candidate: INJECTED, HINTED, or why it is neither.
    Outcomes = dict["Candidate", Reason]


class Need:
    def __init__(
        self,
        moment: str,
        subject: str = "",
        *,
        skipped: str = "",
        query: Query | None = None,
        rate: Callable[[Pool, Config], Outcomes] = lambda pool, config: {},
        used_history: bool = False,
        judge_seed: str = "",
    ) -> None:
        # `subject` is the prompt, without its secrets.
        self.moment, self.subject, self.skipped = moment, subject, skipped
        self.query, self.used_history = query, used_history
        # Decides without a model.
        self.rate = rate
        # What the judge's shuffle is seeded with; "" at a moment when no model is asked.
        self.judge_seed = judge_seed


class Candidate:
    def __init__(self, entry: Entry, match: Match, confidence: float) -> None:
        self.entry, self.match, self.confidence = entry, match, confidence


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
