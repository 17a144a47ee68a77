"""The conversation that a prompt belongs to: its recent turns, and the notes that Claude already has."""

from __future__ import annotations

import os

from memory.client import transcript
from memory.errors import warn
from memory.text.clipping import well_formed


class Conversation:
    def __init__(self, id: str = "", transcript_path: str = "", turns: list[transcript.Turn] | None = None) -> None:
        """Without a transcript, `turns` stands in for it."""
        self.id = well_formed(id or transcript_path)
        self._path, self.turns = transcript_path, turns or []
        # The versions of the notes in Claude's context, as of this many bytes into the transcript.
        self.injected: set[str] = set()
        self.position = 0

    def recent_turns(self, count: int) -> list[transcript.Turn]:
        if not self._path or not count:
            return self.turns[-count:] if count else []
        try:
            return transcript.recent_turns(self._path, count)
        except OSError as error:
            warn(f"{self._path} cannot be read ({error.strerror})")
            return []

    def catch_up(self) -> None:
        """Read what the transcript has gained since `position`. A resumed or forked conversation starts from 0."""
        if os.path.isfile(self._path):
            try:
                self._read_to(os.path.getsize(self._path))
            except OSError as error:
                warn(f"{self._path} cannot be read ({error.strerror})")

    def _read_to(self, size: int) -> None:
        if not 0 <= size - self.position <= transcript.MAX_SCAN_BYTES:
            # Rewritten, or grown by far more than a context holds.
            self.injected, self.position = set(), 0
        start, self.position = self.position, size
        found: set[str] = set()
        for number, line in enumerate(transcript.lines_from_end(self._path, start, size)):
            if number == 0:
                self.position -= len(line)
            # Both kinds of record name themselves early, and most of the bytes are in other lines.
            opening = line[:2000]
            if b"compact_boundary" in opening or b"hook_additional_context" in opening:
                record = transcript.parse_record(line)
                if transcript.is_compaction(record):
                    self.injected.clear()
                    break
                found.update(_versions_in(transcript.injection_in(record)))
        self.injected |= found


def _versions_in(injection: str) -> list[str]:
    tags = (piece.partition(">")[0] for piece in injection.split("<memory ")[1:])
    return [tag.partition(' version="')[2].partition('"')[0] for tag in tags]
