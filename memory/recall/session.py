"""One agent's side of a session: its recent turns, and what it has seen."""

from __future__ import annotations

import os
import sqlite3
import time
from collections import namedtuple

from memory.activity import open_activity
from memory.claude import transcript
from memory.claude.events import PROMPT, START
from memory.errors import UserError, warn
from memory.state import make_private_folder, session_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TypeVar

    from memory.claude.events import Event
    from memory.claude.transcript import Turn
    from memory.notes.note import Note

    T = TypeVar("T")

# What a fact is about: a note's version, "text" or the field of a trigger, and a checksum of what it blocked.
Subject = namedtuple("Subject", "version field target", defaults=["text", ""])
# `prompt` is the id of the prompt whose turn brought the fact, so that a rewind can take it back.
Fact = namedtuple("Fact", "state prompt is_untrusted")

# The states of a note's text.
_FULL, _HINT, _HINT_OPENED = "full", "hint", "hint opened"
# The states of a block. It is BLOCKED until Claude's reply ends, and then EXPLAINED, which lets a retry pass. At the
# next prompt one that was not retried becomes OBEYED, and blocks again.
BLOCKED, EXPLAINED, RETRIED, OBEYED = "blocked", "explained", "retried", "obeyed"
# The state of anything that happens once.
DONE = "done"
TASK_SEARCH = Subject("", "task")
# The prompt of the facts from a session's start. No rewind reaches those.
_AT_START = ""


class Seen:
    """What an agent has in its context, and the state of each block."""

    def __init__(self, facts: Iterable[tuple[Subject, Fact]] = (), prompt: str = _AT_START) -> None:
        self.facts, self._prompt = dict(facts), prompt

    def state(self, subject: Subject | None) -> str:
        return str(self.facts[subject].state) if subject in self.facts else ""

    def set(self, subject: Subject, state: str, *, is_untrusted: bool = False) -> None:
        self.facts[subject] = Fact(state, self._prompt, is_untrusted)

    def change(self, subject: Subject, state: str) -> None:
        self.facts[subject] = self.facts[subject]._replace(state=state)

    def add(self, note: Note) -> None:
        self.set(Subject(note.version), _FULL)

    def add_hint(self, note: Note) -> None:
        self.set(Subject(note.version), _HINT)

    def open_hint(self, note: Note) -> bool:
        """True the first time that Claude opens a note of which it had only a hint."""
        is_first = self.state(Subject(note.version)) == _HINT
        if is_first:
            self.change(Subject(note.version), _HINT_OPENED)
        return is_first

    def has(self, note: Note) -> bool:
        return self.state(Subject(note.version)) == _FULL

    def has_hint(self, note: Note) -> bool:
        return self.state(Subject(note.version)) in (_HINT, _HINT_OPENED)

    def versions(self, state: str = _FULL) -> frozenset[str]:
        return frozenset(subject.version for subject, fact in self.facts.items() if fact.state == state)

    def count_untrusted(self, *fields: str) -> int:
        return sum(fact.is_untrusted and subject.field in fields for subject, fact in self.facts.items())


class Session:
    """A session in memory, as `why`, `eval` and `replay` use."""

    def __init__(self, turns: Iterable[Turn] = ()) -> None:
        self.turns, self.seen = list(turns), Seen()

    def recent_turns(self, count: int) -> list[Turn]:
        return self.turns[-count:] if count else []

    def task(self) -> str:
        """A subagent's task, until it has been searched for."""
        return ""

    def update(self, change: Callable[[Seen, bool], T]) -> T:
        """Call `change` with what has been seen, and with whether its changes to that will be remembered."""
        return change(self.seen, True)

    def advance(self, states: dict[str, str]) -> None:
        """Move blocks from each of these states to the next. Unlike `update`, it need not read the transcript."""
        for subject, fact in self.seen.facts.items():
            self.seen.change(subject, states.get(fact.state, fact.state))


class StoredSession(Session):
    """A real session, in activity.db and its transcript. Recall goes on when either cannot be used."""

    def __init__(self, event: Event) -> None:
        super().__init__()
        self._event, self.database = event, open_activity(wait=0.7)
        self._id = f"{event.session}/{event.agent}" if event.agent else event.session
        is_subagent = event.agent and event.transcript
        self.path = transcript.subagent_transcript(event.transcript, event.agent) if is_subagent else event.transcript
        self.has_failed = False

    def recent_turns(self, count: int) -> list[Turn]:
        try:
            return transcript.recent_turns(self.path, count) if count else []
        except OSError as error:
            warn(f"{self.path} cannot be read ({error.strerror})")
            return []

    def task(self) -> str:
        is_due = self._event.agent and self.update(lambda seen, is_kept: is_kept and not seen.state(TASK_SEARCH))
        return transcript.subagent_task(self.path) if is_due else ""

    def update(self, change: Callable[[Seen, bool], T]) -> T:
        """The hooks of parallel calls take turns here."""

        def change_stored(db: sqlite3.Connection) -> tuple[T]:
            stored = _load(db, "session = ?", self._id)
            self.seen, position = self._catch_up(db, stored)
            result = change(self.seen, True)
            removed = [(self._id, *subject) for subject in stored.keys() - self.seen.facts.keys()]
            changed = [(self._id, *subject, *fact) for subject, fact in self.seen.facts.items() - stored.items()]
            db.executemany("DELETE FROM seen WHERE (session, version, field, target) = (?, ?, ?, ?)", removed)
            db.executemany("REPLACE INTO seen VALUES (?, ?, ?, ?, ?, ?, ?)", changed)
            db.execute("REPLACE INTO sessions VALUES (?, ?, ?)", (self._id, position, time.time()))
            return (result,)

        results = self.write(change_stored) if self._id else None
        return results[0] if results else change(Seen(), False)

    def advance(self, states: dict[str, str]) -> None:
        rows = [(new, self._id, old) for old, new in states.items()]
        self.write(lambda db: db.executemany("UPDATE seen SET state = ? WHERE session = ? AND state = ?", rows))

    def write(self, work: Callable[[sqlite3.Connection], T]) -> T | None:
        """None if the database cannot be used. It is not tried again, since each try could cost the user a wait."""
        try:
            return None if self.has_failed else self.database.write(work)
        except (sqlite3.Error, OSError, UserError) as error:
            warn(f"{self.database.path} cannot be written ({error})")
            self.has_failed = True
            return None

    def _catch_up(self, db: sqlite3.Connection, facts: dict[Subject, Fact]) -> tuple[Seen, int]:
        """Drop what compaction, Esc or a rewind has taken from Claude. Also returns how far the transcript is read."""
        event = self._event
        size = os.path.getsize(self.path) if os.access(self.path, os.R_OK) else 0
        row = db.execute("SELECT position FROM sessions WHERE id = ?", (self._id,)).fetchone()
        if not row:
            facts = self._inherited(db, size)
        elif facts and size:
            since = row[0] if row[0] <= size else 0
            branch = transcript.LiveBranch(self.path, at_a_prompt=event.kind == PROMPT, since=since)
            boundaries = [line for _, line in branch if b"compact_boundary" in line[:2000]]
            is_compacted = any(transcript.is_compaction(transcript.parse_record(line)) for line in boundaries)
            # SessionStart injects the pinned notes again before its compaction shows in the transcript.
            facts = {
                subject: fact
                for subject, fact in facts.items()
                if fact.prompt == _AT_START or not (is_compacted or fact.prompt in branch.abandoned)
            }
        is_start = event.kind == START and not event.agent
        return Seen(facts.items(), _AT_START if is_start else event.prompt_id or "?"), size

    def _inherited(self, db: sqlite3.Connection, size: int) -> dict[Subject, Fact]:
        """A forked subagent has what its parent has. A branched session has what came with the prompts that it kept."""
        if self._event.agent:
            is_fork = self._event.source == "fork"
            facts = _load(db, "session = ? AND field = 'text'", self._event.session) if is_fork else {}
            return {**facts, TASK_SEARCH: Fact(DONE, _AT_START, False)} if is_fork else {}
        prompts = set()
        for _, line in transcript.LiveBranch(self.path, at_a_prompt=self._event.kind == PROMPT) if size else ():
            is_relevant = b'"promptId"' in line or b"compact_boundary" in line[:2000]
            record = transcript.parse_record(line) if is_relevant else {}
            if transcript.is_compaction(record):
                break
            prompts.add(str(record.get("promptId")))
        values = list(prompts)[:900]
        return _load(db, f"instr(session, '/') = 0 AND prompt IN ({','.join('?' * len(values))})", *values)


def remember_caller(event: Event) -> None:
    """An MCP server is not told the folder that a call comes from, but PreToolUse is."""
    for call in event.calls:
        if call.tool.startswith("mcp__") and "memory-recall" in call.tool:
            make_private_folder(os.path.dirname(session_path(call.id)))
            with open(session_path(call.id), "w", encoding="utf-8") as file:
                file.write(event.folder)


def caller_folder(call_id: str) -> str:
    """Claude's folder when it made this call to our MCP server, or "" if no hook saw the call."""
    try:
        with open(session_path(call_id), encoding="utf-8") as file:
            return file.read()
    except OSError:
        return ""


def _load(db: sqlite3.Connection, condition: str, *values: str) -> dict[Subject, Fact]:
    rows = db.execute(f"SELECT * FROM seen WHERE {condition}", values)
    return {Subject(*row[1:4]): Fact(*row[4:]) for row in rows}
