"""The record of one run of the pipeline."""

from __future__ import annotations

import time

from memory.text.clipping import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memory.search.index import Entry
    from memory.search.ranking import Match

INJECTED = "injected"
ALREADY_INJECTED = "already in this conversation"
_PROMPT_CHARS_KEPT = 300
_CANDIDATES_KEPT = 50


class Candidate:
    def __init__(self, entry: Entry, match: Match, confidence: float) -> None:
        self.entry, self.match, self.confidence = entry, match, confidence
        # INJECTED, or why not; "" while that is open.
        self.outcome = ""


class Verdict:
    """What came of asking the judge."""

    def __init__(self) -> None:
        # Positions in the pool: as they were shown, and those kept. `kept` is None after a failure.
        self.order: list[int] = []
        self.kept: list[int] | None = None
        self.failure_kind = self.failure = self.model = self.notice = ""
        self.input_tokens = self.output_tokens = 0


class Trace:
    def __init__(self) -> None:
        self.prompt = self.skipped = self.context = ""
        self.used_history = False
        self.terms: dict[str, float] = {}
        self.candidates: list[Candidate] = []
        self.pool: list[Candidate] = []
        self.verdict: Verdict | None = None
        self.problems: list[str] = []
        self.milliseconds: dict[str, float] = {}
        self._lap_started = time.perf_counter()

    @property
    def injected(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.outcome == INJECTED]

    @property
    def notices(self) -> list[str]:
        return [self.verdict.notice] if self.verdict and self.verdict.notice else []

    def lap(self, stage: str) -> None:
        started, self._lap_started = self._lap_started, time.perf_counter()
        self.milliseconds[stage] = round((self._lap_started - started) * 1000, 1)

    def as_json(self) -> dict[str, Any]:
        """Bounded in size. The pipeline has removed secrets from the prompt, and so from the terms."""
        return {
            "prompt": one_line(self.prompt[: 4 * _PROMPT_CHARS_KEPT], _PROMPT_CHARS_KEPT),
            "skipped": self.skipped,
            "used_history": self.used_history,
            "terms": {term: round(strength, 2) for term, strength in self.terms.items()},
            "candidates": [
                {
                    "id": candidate.entry.id,
                    "path": candidate.entry.path,
                    "score": round(candidate.match.score, 3),
                    "confidence": round(candidate.confidence, 3),
                    "terms": candidate.match.terms[:8],
                    "outcome": candidate.outcome,
                }
                for candidate in self.candidates[:_CANDIDATES_KEPT]
            ],
            "judge": self.verdict and self._verdict_as_json(self.verdict),
            "injected": [candidate.entry.id for candidate in self.injected],
            "milliseconds": self.milliseconds,
        }

    def _verdict_as_json(self, verdict: Verdict) -> dict[str, object]:
        ids = [candidate.entry.id for candidate in self.pool]
        return {
            "shown": [ids[position] for position in verdict.order],
            "kept": None if verdict.kept is None else [ids[position] for position in verdict.kept],
            "failure": verdict.failure,
            "model": verdict.model,
            "input_tokens": verdict.input_tokens,
            "output_tokens": verdict.output_tokens,
        }
