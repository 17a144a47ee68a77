"""One record of a transcript: the conversation in it, and nothing else."""

from __future__ import annotations

import json

from memory.claude.prompts import MAX_TURN_CHARS, tidied, users_words
from memory.text.strings import head_and_tail

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Record = dict[str, Any]

MAX_LINE_BYTES = 16_000_000
_ROLES = {"user": "user", "human": "user", "assistant": "assistant"}


class Turn:
    def __init__(self, role: str, text: str) -> None:
        self.role, self.text = role, text


def joined(earlier: Turn, later: Turn) -> Turn:
    return Turn(earlier.role, head_and_tail(earlier.text + "\n" + later.text, MAX_TURN_CHARS))


def parse_record(line: bytes) -> Record:
    try:
        record = json.loads(line.decode("utf-8", "replace").lstrip("\ufeff")) if len(line) <= MAX_LINE_BYTES else {}
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def turn_in(record: Record) -> Turn | None:
    if record.get("isMeta") or record.get("isCompactSummary") or record.get("isSidechain"):
        return None
    message, attachment = _part(record, "message"), _attachment(record, "queued_command")
    role = "user" if attachment else _ROLES.get(str(record.get("type")))
    if not role or message.get("model") == "<synthetic>":
        return None
    text = text_of(attachment.get("prompt") or message.get("content") or record.get("content"))
    text = users_words(text) if role == "user" else tidied(text)
    return Turn(role, text) if text else None


def is_compaction(record: Record) -> bool:
    return record.get("type") == "system" and record.get("subtype") == "compact_boundary"


def hook_context_in(record: Record) -> str:
    """What hooks gave the model: as context, or in a subagent's task."""
    if record.get("type") == "user" and record.get("isSidechain") and record.get("parentUuid") is None:
        return text_of(_part(record, "message").get("content"))
    content = _attachment(record, "hook_additional_context").get("content", "")
    return "\n".join(map(str, content)) if isinstance(content, list) else str(content)


def denials_in(record: Record) -> list[str]:
    """The reasons for which hooks held tool calls."""
    results = (text_of(block.get("content")) for block in blocks_in(record, "tool_result"))
    return [result for result in results if result.startswith("PreToolUse:")]


def blocks_in(record: Record, kind: str) -> list[Record]:
    return _blocks(_part(record, "message").get("content"), kind) if str(record.get("type")) in _ROLES else []


def text_of(content: object) -> str:
    texts = (content,) if isinstance(content, str) else (block.get("text") for block in _blocks(content, "text"))
    return "\n".join(text for text in texts if isinstance(text, str))


def _blocks(content: object, kind: str) -> list[Record]:
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


def _attachment(record: Record, kind: str) -> Record:
    attachment = _part(record, "attachment")
    return attachment if record.get("type") == "attachment" and attachment.get("type") == kind else {}


def _part(record: Record, key: str) -> Record:
    part = record.get(key)
    return part if isinstance(part, dict) else {}
