"""One agent's context in one conversation: its recent turns, and the notes that it already has."""

from __future__ import annotations

import os

from memory.client import records, transcript
from memory.errors import warn
from memory.text.clipping import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.client.events import Event
    from memory.client.records import Turn
    from memory.recall.trace import Trace
    from memory.search.index import Entry

# A whole note's mark is its version.
HINT_MARK = "hint:"
# The records that matter name themselves early, and most of the bytes are in other lines.
_TELLING_WORDS = (b"compact_boundary", b"hook_additional_context")


class Context:
    def __init__(self, event: Event | None = None, turns: list[Turn] | None = None) -> None:
        """Without an event there is no transcript, and `turns` stands in for it."""
        self.session = well_formed(event.session or event.transcript) if event else ""
        self.id = self.session
        self._path, self.turns = event.transcript if event else "", turns or []
        # What Claude has, as of this many bytes into the transcript.
        self._marks: set[str] = set()
        self.position = 0
        self._is_current = False

    @property
    def marks(self) -> set[str]:
        if not self._is_current:
            self._is_current = True
            try:
                self._catch_up()
            except OSError as error:
                warn(f"{self._path} cannot be read ({error.strerror})")
        return self._marks

    def resume(self, marks: set[str], position: int) -> None:
        self._marks, self.position, self._is_current = marks, position, False

    def has(self, entry: Entry) -> bool:
        return entry.version in self.marks

    def has_hint(self, entry: Entry) -> bool:
        return HINT_MARK + entry.version in self.marks

    def recent_turns(self, count: int) -> list[Turn]:
        if not self._path or not count:
            return self.turns[-count:] if count else []
        try:
            return transcript.recent_turns(self._path, count)
        except OSError as error:
            warn(f"{self._path} cannot be read ({error.strerror})")
            return []

    def _catch_up(self) -> None:
        """Add what the transcript has gained. After a compaction, Esc or a rewind, only the live branch counts."""
        if not os.path.isfile(self._path):
            return
        size = os.path.getsize(self._path)
        # It has been rewritten, or has grown by far more than a context holds.
        starts_afresh = not 0 <= size - self.position <= transcript.MAX_SCAN_BYTES
        since = 0 if starts_afresh else self.position
        branch = transcript.LiveBranch(self._path, at_a_prompt=True, since=since)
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
                found |= _marks_in(records.hook_context_in(record))
        self._marks = found if starts_afresh or branch.has_gap else self._marks | found


def marks_of(trace: Trace) -> set[str]:
    return _marks_in(trace.text)


def _marks_in(text: str) -> set[str]:
    marks: set[str] = set()
    for opening, prefix in (("<memory ", ""), ("<memory-hint ", HINT_MARK)):
        tags = (piece.partition(">")[0] for piece in text.split(opening)[1:])
        marks.update(prefix + tag.partition(' version="')[2].partition('"')[0] for tag in tags if ' version="' in tag)
    return marks
