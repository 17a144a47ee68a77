"""The record of one run of the pipeline, built from what its stages returned."""

from __future__ import annotations

from memory.notes.reasons import HAD, HAD_HINT, HINTED, INJECTED
from memory.text.strings import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memory.notes.note import Note
    from memory.recall.need import Candidate, Need, Outcomes, Pool, Verdict

_PROMPT_CHARS_KEPT = 300
_CANDIDATES_KEPT = 50
_WORD_CHARS_KEPT = 40


class Trace:
    def __init__(
        self, need: Need, pool: Pool, verdict: Verdict | None, outcomes: Outcomes, text: str, laps: dict[str, float]
    ) -> None:
        """`laps` has the time of the start, and then the time at which each stage ended."""
        self.need, self.pool, self.verdict = need, pool, verdict
        self.outcomes, self.text, self._laps = outcomes, text, laps
        self.injected = [each.entry for each in outcomes if outcomes[each] == INJECTED]
        self.hinted = [each.entry for each in outcomes if outcomes[each] == HINTED]
        self.already_given = [each.entry for each in outcomes if outcomes[each] in (HAD, HAD_HINT)]

    def as_json(self) -> dict[str, Any]:
        """Bounded in size. The trigger has removed secrets from the subject, and so from the terms."""
        stages, times = list(self._laps), list(self._laps.values())
        return {
            "moment": self.need.moment,
            "prompt": one_line(self.need.subject[: 4 * _PROMPT_CHARS_KEPT], _PROMPT_CHARS_KEPT),
            "skipped": self.need.skipped,
            "used_history": self.need.used_history,
            "terms": {term: round(strength, 2) for term, strength in self.pool.terms.items()},
            "words": self._typed_words(),
            "candidates": list(map(self._candidate_as_json, self.pool.candidates[:_CANDIDATES_KEPT])),
            "judge": self.verdict and _verdict_as_json(self.verdict),
            "injected": _ids(self.injected),
            "hinted": _ids(self.hinted),
            "already_given": _ids(self.already_given),
            "feedback": [
                dict(zip(("id", "verdict", "prompt"), (each.entry.id, *each.feedback)))
                for each in self.pool.candidates
                if any(each.feedback)
            ][:_CANDIDATES_KEPT],
            "milliseconds": {
                stage: round((end - start) * 1000, 1) for stage, start, end in zip(stages[1:], times, times[1:])
            },
        }

    def _typed_words(self) -> dict[str, str]:
        typed = self.need.query.typed if self.need.query else {}
        return {term: typed[term][:_WORD_CHARS_KEPT] for term in self.pool.terms if term in typed}

    def _candidate_as_json(self, candidate: Candidate) -> dict[str, object]:
        return {
            "id": candidate.entry.id,
            "path": candidate.entry.path,
            "key": candidate.entry.key,
            "score": round(candidate.match.score, 3),
            "confidence": round(candidate.confidence, 3),
            "terms": candidate.match.terms[:8],
            "outcome": str(self.outcomes[candidate]),
        }


def _verdict_as_json(verdict: Verdict) -> dict[str, object]:
    return {
        "shown": [each.entry.id for each in verdict.shown],
        "kept": None if verdict.kept is None else [each.entry.id for each in verdict.kept],
        "failure": verdict.failure,
        "model": verdict.model,
        "input_tokens": verdict.input_tokens,
        "output_tokens": verdict.output_tokens,
    }


def _ids(entries: list[Note]) -> list[str]:
    return [entry.id for entry in entries]
