"""Claude Code's transcripts: the conversation in them, and nothing else."""

from __future__ import annotations

import json
import os

from memory.text.clipping import head_and_tail, well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

MAX_SCAN_BYTES = 32_000_000
MAX_LINE_BYTES = 16_000_000
MAX_TURN_CHARS = 100_000
NOTES_TAG = "recalled-notes"
_BLOCK_BYTES = 1 << 17
_OWN_SKILL_PREFIX = "/memory-recall:"
# Typed without the prefix, a skill reaches the hook without it.
_OWN_SKILLS = ("/enrich", "/forget", "/remember", "/search", "/setup", "/why")
_MACHINE_OPENINGS = ("<task-notification>", "<local-command-", "<bash-", "[Request interrupted")
_ROLES = {"user": "user", "human": "user", "assistant": "assistant"}


class Turn:
    def __init__(self, role: str, text: str) -> None:
        self.role, self.text = role, text


def users_words(prompt: str) -> str:
    """What the person typed. A machine's prompt and our own skills give ""; another skill gives its arguments."""
    text = prompt.strip()
    if text.startswith(("<command-name>", "<command-message>")):
        text = f"{_between(text, 'command-name') or '/skill'} {_between(text, 'command-args')}".strip()
    if text.startswith((*_MACHINE_OPENINGS, _OWN_SKILL_PREFIX)):
        return ""
    if text.startswith("/"):
        name, *arguments = text.split(None, 1)
        is_path = "/" in name[1:] or "." in name or not name[1:2].isalnum()
        text = text if is_path else "" if name in _OWN_SKILLS else "".join(arguments)
    return _tidied(text)


def recent_turns(path: str, count: int) -> list[Turn]:
    """The last turns, oldest first. Claude's messages between two prompts are one turn."""
    turns: list[Turn] = []
    for line in lines_from_end(path):
        turn = turn_in(parse_record(line))
        if turn and turns and turn.role == turns[-1].role == "assistant":
            turns[-1] = joined(turn, turns[-1])
        elif turn:
            turns.append(turn)
        if len(turns) > count or (len(turns) == count and turn and turn.role == "user"):
            break
    return turns[:count][::-1]


def joined(earlier: Turn, later: Turn) -> Turn:
    return Turn(earlier.role, head_and_tail(earlier.text + "\n" + later.text, MAX_TURN_CHARS))


def lines_from_end(path: str, start: int = 0, end: int | None = None) -> Iterator[bytes]:
    """Lines, last first, within the scan limit. The first is what follows the last line break, so often empty."""
    if not os.path.isfile(path):
        return
    with open(path, "rb", buffering=0) as file:
        position = file.seek(0, os.SEEK_END) if end is None else end
        start = max(start, position - MAX_SCAN_BYTES)
        pieces: list[bytes] = []
        while position > start:
            size = min(_BLOCK_BYTES, position - start)
            position = file.seek(position - size)
            block = file.read(size)
            line_end = len(block)
            while (line_break := block.rfind(b"\n", 0, line_end)) >= 0:
                yield b"".join([block[line_break + 1 : line_end], *reversed(pieces)])
                pieces, line_end = [], line_break
            pieces.append(block[:line_end])
        yield b"".join(reversed(pieces))


def records_from(path: str, offset: int = 0) -> Iterator[tuple[dict[str, Any], int]]:
    """Each record after `offset`, with the offset of its end. A half-written last line is left for next time."""
    with open(path, "rb") as file:
        file.seek(offset)
        while line := file.readline(MAX_LINE_BYTES):
            record = parse_record(line)
            if record:
                yield record, file.tell()


def parse_record(line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line.decode("utf-8", "replace").lstrip("\ufeff")) if len(line) <= MAX_LINE_BYTES else {}
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) and not record.get("isSidechain") else {}


def turn_in(record: dict[str, Any]) -> Turn | None:
    if record.get("isMeta") or record.get("isCompactSummary"):
        return None
    message, attachment = _part(record, "message"), _attachment(record, "queued_command")
    role = "user" if attachment else _ROLES.get(str(record.get("type")))
    if not role or message.get("model") == "<synthetic>":
        return None
    text = _text_of(attachment.get("prompt") or message.get("content") or record.get("content"))
    text = users_words(text) if role == "user" else _tidied(text)
    return Turn(role, text) if text else None


def is_compaction(record: dict[str, Any]) -> bool:
    return record.get("type") == "system" and record.get("subtype") == "compact_boundary"


def injection_in(record: dict[str, Any]) -> str:
    content = _attachment(record, "hook_additional_context").get("content", "")
    return "\n".join(map(str, content)) if isinstance(content, list) else str(content)


def _attachment(record: dict[str, Any], kind: str) -> dict[str, Any]:
    attachment = _part(record, "attachment")
    return attachment if record.get("type") == "attachment" and attachment.get("type") == kind else {}


def _part(record: dict[str, Any], key: str) -> dict[str, Any]:
    part = record.get(key)
    return part if isinstance(part, dict) else {}


def _text_of(content: object) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = (block.get("text") for block in content if isinstance(block, dict) and block.get("type") == "text")
    return "\n".join(text for text in texts if isinstance(text, str))


def _tidied(text: str) -> str:
    """Within the length limit, and without the blocks that we or the client put there."""
    for tag in (NOTES_TAG, "system-reminder"):
        first, *rest = text.split(f"<{tag}>")
        end = f"</{tag}>"
        text = first + "".join(piece.partition(end)[2] if end in piece else f"<{tag}>{piece}" for piece in rest)
    return well_formed(head_and_tail(text.strip(), MAX_TURN_CHARS))


def _between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
