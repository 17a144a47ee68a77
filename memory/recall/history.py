"""Reading back what the hook has recorded."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from memory.project import Project
from memory.recall.activity import Activity
from memory.recall.allowance import calls_today


class PromptRecord(NamedTuple):
    at: float
    milliseconds: float
    injected_paths: list[str]
    # "" when the judge was not asked, "kept", "none kept", or the kind of its failure.
    judge: str
    model: str
    input_tokens: int
    output_tokens: int


class History:
    def __init__(self, project: Project) -> None:
        self._database, self._project = Activity(wait=10).database, project.main_root

    def prompts(self) -> list[PromptRecord]:
        """The project's, oldest first."""
        rows = self._database.rows(
            "SELECT at, milliseconds, injected, judge, model, input_tokens, output_tokens FROM prompts"
            " WHERE project = ? ORDER BY id",
            self._project,
        )
        return [PromptRecord(at, taken, json.loads(paths), *usage) for at, taken, paths, *usage in rows]

    def traces(self, limit: int, conversation: str = "") -> list[dict[str, Any]]:
        """The newest of one conversation, else of the project, each with its time under "at"."""
        rows = self._database.rows(
            "SELECT at, document FROM traces JOIN prompts ON id = prompt"
            f" WHERE {'conversation' if conversation else 'project'} = ? ORDER BY id DESC LIMIT ?",
            conversation or self._project,
            limit,
        )
        return [{"at": at, **json.loads(document)} for at, document in rows]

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

    def last_run(self) -> float:
        """When the hook last took a prompt, in any project; 0 if never."""
        return float(self._database.rows("SELECT ifnull(max(claimed_at), 0) FROM conversations")[0][0])

    def calls_today(self) -> int:
        return self._database.run(calls_today)

    def unmended_failures(self, since: float) -> list[tuple[int, str]]:
        """For each route whose last call failed: how many failed in a row, and the last cause."""
        statement = "SELECT count, cause FROM failures WHERE paused_until > ? ORDER BY paused_until DESC"
        return self._database.rows(statement, since)
