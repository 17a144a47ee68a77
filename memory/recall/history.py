"""Reading back what the hook has recorded."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from memory.project import Project
from memory.recall.activity import TRACES_KEPT, Activity
from memory.recall.allowance import calls_today

# What a trace of the first format lacks.
_WITH_FORMAT_1: dict[str, Any] = {"moment": "prompt", "hinted": [], "already_given": []}


class PromptRecord(NamedTuple):
    at: float
    milliseconds: float
    injected_paths: list[str]
    # "" when the judge was not asked, "kept", "none kept", or the kind of its failure.
    judge: str
    model: str
    input_tokens: int
    output_tokens: int
    moment: str
    hinted_paths: list[str]
    # How many notes were called for that Claude had already.
    already_given: int


class History:
    def __init__(self, project: Project) -> None:
        self._database, self._project = Activity(wait=10).database, project.main_root

    def prompts(self) -> list[PromptRecord]:
        """The project's, oldest first."""
        return [record for record in self.moments() if record.moment == "prompt"]

    def moments(self) -> list[PromptRecord]:
        """The prompts, and every other moment that searched or gave a note."""
        rows = self._database.rows(
            "SELECT at, milliseconds, injected, judge, model, input_tokens, output_tokens, moment, hinted,"
            " already_given FROM prompts WHERE project = ? ORDER BY id",
            self._project,
        )
        records = map(PromptRecord._make, rows)
        return [
            each._replace(injected_paths=json.loads(row[2]), hinted_paths=json.loads(row[8]))
            for each, row in zip(records, rows)
        ]

    def traces(self, limit: int, conversation: str = "", *, of_any_moment: bool = False) -> list[dict[str, Any]]:
        """The newest prompts' of one conversation, else of the project, each with its time under "at"."""
        rows = self._database.rows(
            "SELECT at, document FROM traces JOIN prompts ON id = prompt WHERE (moment = 'prompt' OR ?)"
            f" AND {'conversation' if conversation else 'project'} = ? ORDER BY id DESC LIMIT ?",
            of_any_moment,
            conversation or self._project,
            limit,
        )
        return [{"at": at, **_WITH_FORMAT_1, **json.loads(document)} for at, document in rows]

    def last_prompts(self, limit: int) -> list[dict[str, Any]]:
        """The traces of the prompts typed in the project's latest conversation, newest first."""
        rows = self._database.rows(
            "SELECT document FROM traces JOIN prompts ON id = prompt WHERE moment = 'prompt' AND project = ?"
            " AND conversation = (SELECT conversation FROM prompts WHERE project = ? AND moment = 'prompt'"
            " ORDER BY id DESC LIMIT 1) ORDER BY id DESC LIMIT ?",
            self._project,
            self._project,
            limit,
        )
        return [json.loads(document) for (document,) in rows]

    def last_turn(self, conversation: str = "") -> list[dict[str, Any]]:
        """The trace of the last prompt, if there is one, and those of the moments since, oldest first."""
        traces = self.traces(TRACES_KEPT, conversation, of_any_moment=True)
        end = next((at for at, trace in enumerate(traces) if trace["moment"] == "prompt"), len(traces))
        return traces[: end + 1][::-1]

    def last_run_as_a_plugin(self) -> float:
        """In any project; 0 if never."""
        statement = "SELECT ifnull(max(claimed_at), 0) FROM conversations WHERE claimant = 'plugin'"
        return float(self._database.rows(statement)[0][0])

    def calls_today(self) -> int:
        return self._database.run(calls_today)
