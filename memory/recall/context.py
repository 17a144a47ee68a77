"""One agent's context in one conversation: its recent turns, and the notes that it already has."""

from __future__ import annotations

import os

from memory.claude import events
from memory.errors import warn
from memory.text.strings import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memory.claude.events import Event
    from memory.claude.records import Turn
    from memory.notes.note import Note
    from memory.recall.trace import Trace

# A whole note's mark is its version. A trigger may add marks with prefixes of its own.
HINT_MARK, HELD_MARK = "hint:", "held:"
# The records that matter show it early, and most of the bytes are in other lines. A root may be a subagent's task.
_TELLING_WORDS = (b"compact_boundary", b"hook_additional_context", b"PreToolUse:", b'"parentUuid":null')


class Context:
    def __init__(
        self,
        event: Event | None = None,
        turns: list[Turn] | None = None,
        load: Callable[[Context], tuple[set[str], int]] = lambda context: (set(), 0),
    ) -> None:
        """Without an event there is no transcript, and `turns` stands in for it. `load` gives what was last stored."""
        self.session = well_formed(event.session or event.transcript) if event else ""
        self.id = self._path = ""
        # A subagent that is yet to start has no name, and nothing in its context.
        if event and event.kind != events.DELEGATION:
            self.id = self.session and self.session + well_formed(event.agent and f"/{event.agent}")
            self._path = event.own_transcript
        self._is_subagent = bool(event and event.agent)
        self._is_at_a_prompt = bool(event and event.kind == events.PROMPT)
        self.turns, self._load = turns or [], load
        # What Claude has, as of this many bytes into the transcript. Most events never ask.
        self._marks: set[str] | None = None
        self.position = 0

    @property
    def marks(self) -> set[str]:
        if self._marks is None:
            self._marks, self.position = self._load(self)
            try:
                self._marks = self._caught_up(self._marks)
            except OSError as error:
                warn(f"{self._path} cannot be read ({error.strerror})")
        return self._marks

    @property
    def was_consulted(self) -> bool:
        return self._marks is not None

    def empty(self) -> None:
        """For a compaction that the transcript does not show yet."""
        self.marks.clear()

    def count(self, prefix: str) -> int:
        return sum(mark.startswith(prefix) for mark in self.marks)

    def has(self, entry: Note) -> bool:
        return entry.version in self.marks

    def has_hint(self, entry: Note) -> bool:
        return HINT_MARK + entry.version in self.marks

    def recent_turns(self, count: int) -> list[Turn]:
        if not self._path or not count:
            return self.turns[-count:] if count else []
        from memory.claude.transcript import recent_turns

        try:
            return recent_turns(self._path, count)
        except OSError as error:
            warn(f"{self._path} cannot be read ({error.strerror})")
            return []

    def _caught_up(self, marks: set[str]) -> set[str]:
        """Add what the transcript has gained. After a compaction, Esc or a rewind, only the live branch counts."""
        if not os.path.isfile(self._path):
            return marks
        from memory.claude import records, transcript

        size = os.path.getsize(self._path)
        # It has been rewritten, or has grown by far more than a context holds.
        starts_afresh = not 0 <= size - self.position <= transcript.MAX_SCAN_BYTES
        since = 0 if starts_afresh else self.position
        branch = transcript.LiveBranch(
            self._path, at_a_prompt=self._is_at_a_prompt, since=since, is_subagent=self._is_subagent
        )
        found: set[str] = set()
        self.position = size
        for offset, line in branch:
            if offset + len(line) >= size:
                # The last line is empty or half written, and is read again next time.
                self.position = offset
            opening = line[:2000]
            if any(word in opening for word in _TELLING_WORDS):
                record = records.parse_record(line)
                if records.is_compaction(record):
                    starts_afresh = True
                    break
                found |= marks_in(records.hook_context_in(record))
                held = marks_in("".join(records.denials_in(record)))
                found |= held | {HELD_MARK + mark.removeprefix(HINT_MARK) for mark in held}
        return found if starts_afresh or branch.has_gap else marks | found


def marks_of(trace: Trace) -> set[str]:
    """What this run adds to the context."""
    given = (each.mark for each in trace.outcomes if each.mark and each.entry in (*trace.injected, *trace.hinted))
    return {*marks_in(trace.text), *given, *trace.need.marks}


def marks_in(text: str) -> set[str]:
    marks: set[str] = set()
    for opening, prefix in (("<memory ", ""), ("<memory-hint ", HINT_MARK)):
        tags = (piece.partition(">")[0] for piece in text.split(opening)[1:])
        marks.update(prefix + tag.partition(' version="')[2].partition('"')[0] for tag in tags if ' version="' in tag)
    return marks
