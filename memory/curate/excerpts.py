"""A transcript in stretches that each fit one call to a model."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass

from memory.claude import records, transcript
from memory.text.secrets import redact
from memory.text.strings import head_and_tail

EXCERPT_CHARS = 16_000
TURN_CHARS = 6000


@dataclass(frozen=True)
class Excerpt:
    text: str
    # The offset in the transcript at which the next excerpt starts.
    end: int


def unread_excerpts(path: str, cursor: int, until: float = math.inf) -> list[Excerpt]:
    """A transcript that is gone has none. A cursor past the end means that the file was rewritten."""
    if not os.path.isfile(path):
        return []
    return list(_excerpts(path, cursor if cursor <= os.path.getsize(path) else 0, until))


def _excerpts(path: str, offset: int, until: float) -> Iterator[Excerpt]:
    """The conversation from `offset` to `until`, without secrets. A prompt is kept with its answer where both fit."""
    lines: list[str] = []
    size = 0
    for record, end in transcript.live_records_from(path, offset):
        if end > until:
            break
        turn = records.turn_in(record)
        if turn:
            if size > (EXCERPT_CHARS if turn.role == "user" else 2 * EXCERPT_CHARS):
                yield Excerpt("\n\n".join(lines), offset)
                lines, size = [], 0
            # Indented, so that no line of a turn can pass for the start of another.
            text = head_and_tail(redact(turn.text), TURN_CHARS).replace("\n", "\n  ")
            lines.append(f"{turn.role}: {text}")
            size += len(text)
        offset = end
    if lines:
        yield Excerpt("\n\n".join(lines), offset)
