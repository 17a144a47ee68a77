"""Reading a transcript. Its records form a tree, and Claude has only the live branch."""

from __future__ import annotations

import os
from collections import namedtuple

from memory.claude.events import text_of
from memory.claude.prompts import MAX_TURN_CHARS, tidied, users_words
from memory.errors import UserError
from memory.files import parse_json
from memory.text.strings import head_and_tail

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Record = dict[str, Any]

MAX_LINE_BYTES = 16_000_000
MAX_SCAN_BYTES = 32_000_000
_BLOCK_BYTES = 1 << 17
_ROLES = {"user": "user", "human": "user", "assistant": "assistant"}
_PARENT_KEY, _OWN_KEY = b'{"parentUuid":"', b'"uuid":"'

Turn = namedtuple("Turn", "role text")


def joined(earlier: Turn, later: Turn) -> Turn:
    return Turn(earlier.role, head_and_tail(earlier.text + "\n" + later.text, MAX_TURN_CHARS))


def parse_record(line: bytes) -> Record:
    """A line that is damaged, half written or too long is an empty record."""
    try:
        record = (
            parse_json(line.decode("utf-8", "replace").removeprefix("\ufeff"))
            if 0 < len(line) <= MAX_LINE_BYTES
            else {}
        )
    except UserError:
        return {}
    return record if isinstance(record, dict) else {}


def turn_in(record: Record) -> Turn | None:
    """What the user typed or Claude said in this record, if anything."""
    if record.get("isMeta") or record.get("isCompactSummary") or record.get("isSidechain"):
        return None
    message, attachment = _part(record, "message"), _part(record, "attachment")
    is_queued = record.get("type") == "attachment" and attachment.get("type") == "queued_command"
    role = "user" if is_queued else _ROLES.get(str(record.get("type")))
    if not role or message.get("model") == "<synthetic>":
        return None
    text = text_of(attachment.get("prompt") if is_queued else message.get("content") or record.get("content"))
    text = users_words(text) if role == "user" else tidied(text)
    return Turn(role, text) if text else None


def is_compaction(record: Record) -> bool:
    return record.get("type") == "system" and record.get("subtype") == "compact_boundary"


def blocks_in(record: Record, kind: str) -> list[Record]:
    content = _part(record, "message").get("content") if str(record.get("type")) in _ROLES else None
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


class LiveBranch:
    """The lines that Claude has, last first, each with its offset.

    Esc and a rewind abandon a prompt and all that followed it. Any other record off the chain of parents, such as the
    result of a parallel call, belongs to the turn that it hangs from.
    """

    def __init__(self, path: str, *, at_a_prompt: bool, since: int = 0) -> None:
        """The walk ends at the first live line before the offset `since`."""
        self._path, self._since, self._at_a_prompt = path, since, at_a_prompt
        # The ids of the abandoned prompts that the walk has passed.
        self.abandoned: set[str] = set()

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        lines, tail = self._walk(), []
        # When a new prompt comes, a last prompt with no answer after it was taken back.
        for offset, line in lines if self._at_a_prompt else ():
            if not _links(line)[0]:
                yield offset, line
                continue
            tail.append((offset, line))
            message = _message_in(line)
            if self._abandon_if_prompt(message):
                tail = []
            if message:
                break
        yield from tail
        yield from lines

    def _walk(self) -> Iterator[tuple[int, bytes]]:
        wanted: bytes | None = None
        off_chain: list[tuple[int, bytes]] = []
        is_abandoned = False
        for offset, line in lines_from_end(self._path):
            own, parent = _links(line)
            if wanted is None or own == wanted:
                yield from off_chain
                if offset < self._since:
                    return
                yield offset, line
                wanted, off_chain, is_abandoned = parent if own else None, [], False
            elif own and self._abandon_if_prompt(_message_in(line)):
                off_chain, is_abandoned = [], True
            elif not own and not is_abandoned:
                yield offset, line
            elif not is_abandoned:
                off_chain.append((offset, line))

    def _abandon_if_prompt(self, message: Record) -> bool:
        is_prompt = message.get("type") == "user" and bool(turn_in(message))
        if is_prompt:
            self.abandoned.add(str(message.get("promptId")))
        return is_prompt


def recent_turns(path: str, count: int) -> list[Turn]:
    """The last turns before a new prompt, oldest first. Claude's messages between two prompts are one turn."""
    turns: list[Turn] = []
    for _, line in LiveBranch(path, at_a_prompt=True):
        # Tool results are most of the bytes, and need no parsing.
        turn = None if b'"type":"tool_result"' in line[:500] else turn_in(parse_record(line))
        if turn and turns and turn.role == turns[-1].role == "assistant":
            turns[-1] = joined(turn, turns[-1])
        elif turn:
            turns.append(turn)
        if len(turns) > count or (len(turns) == count and turn and turn.role == "user"):
            break
    return turns[:count][::-1]


def subagent_transcript(path: str, agent: str) -> str:
    """From the path of the session's transcript. A workflow's agents are one folder further down."""
    folder, name = os.path.join(path.removesuffix(".jsonl"), "subagents"), f"agent-{agent}.jsonl"
    workflows = os.path.join(folder, "workflows")
    runs = os.listdir(workflows) if os.path.isdir(workflows) else []
    paths = (os.path.join(workflows, run, name) for run in runs)
    return next(filter(os.path.isfile, paths), os.path.join(folder, name))


def subagent_task(path: str) -> str:
    """The first message in a subagent's own transcript."""
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        records = (parse_record(file.readline(MAX_LINE_BYTES)) for _ in range(5))
        first = next((record for record in records if record.get("type") == "user"), {})
    return tidied(text_of(_part(first, "message").get("content")))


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


def records_from(path: str, offset: int = 0, *, sidechains: bool = False) -> Iterator[tuple[Record, int, int]]:
    """Each record after `offset`, with its start and end. A half-written last line is left for next time."""
    with open(path, "rb") as file:
        start = file.seek(offset)
        while line := file.readline(MAX_LINE_BYTES):
            record = parse_record(line)
            if record and (sidechains or not record.get("isSidechain")):
                yield record, start, start + len(line)
            start += len(line)


def live_records_from(path: str, offset: int = 0) -> Iterator[tuple[Record, int]]:
    """The records that were not abandoned, each with its end. Those before the scan limit count as live."""
    checked_from = os.path.getsize(path) - MAX_SCAN_BYTES
    branch = LiveBranch(path, at_a_prompt=False)
    live = {start for start, _ in branch}
    for record, start, end in records_from(path, offset):
        if not branch.abandoned or start in live or start <= checked_from:
            yield record, end


def _links(line: bytes) -> tuple[bytes, bytes]:
    """The record's id and its parent's, where a root's parent is "-". Most lines are long, and need no parsing."""
    if line.startswith(_PARENT_KEY) and line.count(_OWN_KEY) == 1:
        if b'"isSidechain":true' in line[:200]:
            return b"", b""
        return _value_at(line, line.index(_OWN_KEY) + len(_OWN_KEY)), _value_at(line, len(_PARENT_KEY))
    record = parse_record(line) if b'"parentUuid"' in line else {}
    if "parentUuid" not in record or record.get("isSidechain"):
        return b"", b""
    parent = record["parentUuid"] or record.get("logicalParentUuid") or "-"
    return str(record.get("uuid") or "").encode(), str(parent).encode()


def _message_in(line: bytes) -> Record:
    """The record if it is a user's or an assistant's message, else an empty one."""
    record = parse_record(line) if b'"user"' in line[:1000] or b'"assistant"' in line[:1000] else {}
    return record if record.get("type") in ("user", "assistant") and not record.get("isMeta") else {}


def _value_at(line: bytes, start: int) -> bytes:
    return line[start : line.find(b'"', start)]


def _part(record: Record, key: str) -> Record:
    part = record.get(key)
    return part if isinstance(part, dict) else {}
