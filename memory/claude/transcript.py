"""A transcript's file. Its records form a tree, and Claude has only the live branch."""

from __future__ import annotations

import os

from memory.claude.records import MAX_LINE_BYTES, Turn, joined, parse_record, turn_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memory.claude.records import Record

MAX_SCAN_BYTES = 32_000_000
_BLOCK_BYTES = 1 << 17
_PARENT_KEY, _OWN_KEY = b'{"parentUuid":"', b'"uuid":"'


class LiveBranch:
    """The lines that Claude has, last first, each with its offset.

    Esc and a rewind abandon a prompt with all that followed it. Any other stretch off the chain of parents, such as
    a parallel call's result, is part of the turn that it hangs from.
    """

    def __init__(self, path: str, *, at_a_prompt: bool, since: int = 0, is_subagent: bool = False) -> None:
        """The walk ends at the offset `since`, unless it has passed something abandoned."""
        self._path, self._since, self._is_subagent = path, since, is_subagent
        self._at_a_prompt = at_a_prompt
        self.has_gap = False

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        if not self._at_a_prompt:
            yield from self._walk()
            return
        # A prompt at the very end, with no answer after it, was taken back.
        lines, tail = self._walk(), []
        for offset, line in lines:
            if not self._links(line)[0]:
                yield offset, line
                continue
            tail.append((offset, line))
            speaker = _speaker(line)
            if speaker == "person":
                tail, self.has_gap = [], True
            if speaker:
                break
        yield from tail
        yield from lines

    def _walk(self) -> Iterator[tuple[int, bytes]]:
        wanted: bytes | None = None
        aside: list[tuple[int, bytes]] = []
        is_abandoned = False
        for offset, line in lines_from_end(self._path):
            own, parent = self._links(line)
            if wanted is None or own == wanted:
                yield from aside
                if offset < self._since and not self.has_gap:
                    return
                yield offset, line
                wanted, aside, is_abandoned = parent if own else None, [], False
            elif is_abandoned:
                continue
            elif not own:
                yield offset, line
            elif _speaker(line) == "person":
                aside, is_abandoned, self.has_gap = [], True, True
            else:
                aside.append((offset, line))

    def _links(self, line: bytes) -> tuple[bytes, bytes]:
        """The record's id and its parent's, where a root's is "-". Most lines are long, and need no parsing."""
        if line.startswith(_PARENT_KEY) and line.count(_OWN_KEY) == 1:
            if not self._is_subagent and b'"isSidechain":true' in line[:200]:
                return b"", b""
            return _value_at(line, line.index(_OWN_KEY) + len(_OWN_KEY)), _value_at(line, len(_PARENT_KEY))
        record = parse_record(line) if b'"parentUuid"' in line else {}
        if "parentUuid" not in record or (record.get("isSidechain") and not self._is_subagent):
            return b"", b""
        parent = record["parentUuid"] or record.get("logicalParentUuid") or "-"
        return str(record.get("uuid") or "").encode("utf-8", "replace"), str(parent).encode("utf-8", "replace")


def recent_turns(path: str, count: int) -> list[Turn]:
    """The last turns before a new prompt, oldest first. Claude's messages between two prompts are one turn."""
    turns: list[Turn] = []
    for _, line in LiveBranch(path, at_a_prompt=True):
        turn = turn_in(parse_record(line))
        if turn and turns and turn.role == turns[-1].role == "assistant":
            turns[-1] = joined(turn, turns[-1])
        elif turn:
            turns.append(turn)
        if len(turns) > count or (len(turns) == count and turn and turn.role == "user"):
            break
    return turns[:count][::-1]


def lines_from_end(path: str) -> Iterator[tuple[int, bytes]]:
    """Lines with their offsets, within the scan limit. The first is what follows the last line break."""
    if not os.path.isfile(path):
        return
    with open(path, "rb", buffering=0) as file:
        position = file.seek(0, os.SEEK_END)
        start = max(0, position - MAX_SCAN_BYTES)
        pieces: list[bytes] = []
        while position > start:
            size = min(_BLOCK_BYTES, position - start)
            position = file.seek(position - size)
            block = file.read(size)
            line_end = len(block)
            while (line_break := block.rfind(b"\n", 0, line_end)) >= 0:
                yield position + line_break + 1, b"".join([block[line_break + 1 : line_end], *reversed(pieces)])
                pieces, line_end = [], line_break
            pieces.append(block[:line_end])
        yield position, b"".join(reversed(pieces))


def records_from(path: str, offset: int = 0) -> Iterator[tuple[Record, int, int]]:
    """Each record after `offset`, with its start and end. A half-written last line is left for next time."""
    with open(path, "rb") as file:
        start = file.seek(offset)
        while line := file.readline(MAX_LINE_BYTES):
            record = parse_record(line)
            if record and not record.get("isSidechain"):
                yield record, start, start + len(line)
            start += len(line)


def live_records_from(path: str, offset: int = 0) -> Iterator[tuple[Record, int]]:
    """Those that were not abandoned, each with its end. What lies before the scan limit is taken as live."""
    checked_from = os.path.getsize(path) - MAX_SCAN_BYTES
    branch = LiveBranch(path, at_a_prompt=False)
    live = {start for start, _ in branch}
    for record, start, end in records_from(path, offset):
        if not branch.has_gap or start in live or start <= checked_from:
            yield record, end


def _speaker(line: bytes) -> str:
    """For a typed prompt "person", for any other message "other", and "" for a record that is no message."""
    record = parse_record(line) if b'"user"' in line[:1000] or b'"assistant"' in line[:1000] else {}
    if record.get("type") not in ("user", "assistant") or record.get("isMeta"):
        return ""
    return "person" if record["type"] == "user" and turn_in(record) else "other"


def _value_at(line: bytes, start: int) -> bytes:
    return line[start : line.find(b'"', start)]
