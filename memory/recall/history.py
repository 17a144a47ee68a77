"""Reading back what the hook has recorded, with each event's text from Claude Code's transcript."""

from __future__ import annotations

import glob
import json
import os
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from memory.activity import open_activity
from memory.claude.events import Call, text_of
from memory.claude.transcript import blocks_in, records_from, subagent_task, turn_in
from memory.project import Project
from memory.recall.explain import describe_call, shortened
from memory.recall.trace import KEPT_SECONDS, TRACES_KEPT
from memory.state import claude_dir

# A call is in the transcript at most this far before the place at which its event was recorded.
_CALL_LOOKBACK_BYTES = 2_000_000
# And a prompt or a call at most this far after it.
_LOOKAHEAD_BYTES = 20_000_000


class EventRecord(NamedTuple):
    at: float
    milliseconds: float
    moment: str
    # Each note's `recorded_key`.
    injected: list[str]
    hinted: list[str]
    # How many notes were called for that Claude had already.
    already_seen: int
    # "" when the judge was not asked, "kept", "none kept", or the kind of its failure.
    judge: str
    model: str
    input_tokens: int
    output_tokens: int


class History:
    def __init__(self, project: Project) -> None:
        self._database, self._project = open_activity(wait=10), project.main_root

    def events(self) -> list[EventRecord]:
        """The project's prompts, and its other events that searched or injected. Oldest first."""
        rows = self._database.rows(
            "SELECT at, milliseconds, moment, injected, hinted, already_given, judge, model, input_tokens,"
            " output_tokens FROM events WHERE project = ? ORDER BY id",
            self._project,
        )
        return [EventRecord._make([*row[:3], json.loads(row[3]), json.loads(row[4]), *row[5:]]) for row in rows]

    def prompts(self) -> list[EventRecord]:
        return [event for event in self.events() if event.moment == "prompt"]

    def blocks(self) -> tuple[int, int]:
        """How many blocks Claude retried, and how many it did not."""
        statement = "SELECT total(blocked), total(retried) FROM events WHERE project = ?"
        blocked, retried = map(int, self._database.rows(statement, self._project)[0])
        return retried, max(0, blocked - retried)

    def hints(self) -> tuple[int, int]:
        """How many hints were injected, and how many of their notes Claude then opened."""
        [(opened,)] = self._database.rows("SELECT total(opened) FROM events WHERE project = ?", self._project)
        return sum(len(event.hinted) for event in self.events()), int(opened)

    def traces(self, limit: int = TRACES_KEPT, session: str = "") -> list[dict[str, Any]]:
        """The newest of one session, else of the project. "prompt" is the event's text, or "" once that is gone."""
        return [_with_text(trace) for trace in self._stored(session)[:limit]]

    def last_turns(self, count: int, session: str = "") -> list[list[dict[str, Any]]]:
        """For each of the last prompts, its trace and those of the events that followed it. Oldest first."""
        turns: list[list[dict[str, Any]]] = []
        for trace in reversed(self._stored(session or self.last_session())):
            if trace["moment"] == "prompt" or not turns:
                turns.append([])
            turns[-1].append(trace)
        return [list(map(_with_text, turn)) for turn in turns[-count:]]

    def last_session(self) -> str:
        """The id of the session that had the project's latest prompt, or ""."""
        statement = "SELECT conversation FROM events WHERE project = ? AND moment = 'prompt' ORDER BY id DESC LIMIT 1"
        return "".join(session for (session,) in self._database.rows(statement, self._project))

    def _stored(self, session: str) -> list[dict[str, Any]]:
        rows = self._database.rows(
            "SELECT at, document FROM traces JOIN events ON id = prompt"
            f" WHERE {'conversation' if session else 'project'} = ? AND at > ? ORDER BY id DESC",
            session or self._project,
            time.time() - KEPT_SECONDS,
        )
        return [{"at": at, **json.loads(document)} for at, document in rows]


def _with_text(stored: dict[str, Any]) -> dict[str, Any]:
    """A trace of an earlier release has its own text."""
    if "transcript" not in stored:
        return stored
    trace = {key: value for key, value in stored.items() if key not in ("transcript", "offset", "id")}
    path = _current_path(stored["transcript"])
    if stored["moment"] == "pinned" or not path:
        text = "the start" if stored["moment"] == "pinned" else ""
    elif stored["moment"] == "subagent":
        text = subagent_task(path)
    else:
        find = _prompts if stored["moment"] == "prompt" else _calls
        text = next(find(path, stored["offset"], stored["id"]), "")
    return {"prompt": shortened(text), "terms": {}, "words": {}, "feedback": [], **trace}


def _current_path(path: str) -> str:
    """Entering a worktree moves a transcript to another project's folder."""
    pattern = os.path.join(glob.escape(claude_dir()), "projects", "*", glob.escape(os.path.basename(path)))
    return path if os.path.isfile(path) else next(filter(os.path.isfile, glob.iglob(pattern)), "")


def _records_near(path: str, offset: int, lookback: int = 0) -> Iterator[dict[str, Any]]:
    for record, start, _ in records_from(path, max(0, offset - lookback), sidechains=True):
        if start > offset + _LOOKAHEAD_BYTES:
            break
        yield record


def _prompts(path: str, offset: int, prompt_id: str) -> Iterator[str]:
    for record in _records_near(path, offset):
        turn = turn_in(record)
        if turn and turn.role == "user" and (not prompt_id or record.get("promptId", prompt_id) == prompt_id):
            yield turn.text


def _calls(path: str, offset: int, call_id: str) -> Iterator[str]:
    call = None
    for record in _records_near(path, offset, _CALL_LOOKBACK_BYTES):
        for use in blocks_in(record, "tool_use"):
            if use.get("id") == call_id and isinstance(use.get("input"), dict):
                call = Call(call_id, str(use.get("name")), use["input"], "")
        for result in blocks_in(record, "tool_result"):
            if call and result.get("tool_use_id") == call_id:
                yield describe_call(call._replace(output=text_of(result.get("content"))))
    if call:
        yield describe_call(call)
