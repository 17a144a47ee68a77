"""The early exit for tool events, which would otherwise each pay for json and sqlite3. Runs on Python 3.6.

After a round of tool calls the hook caches the keywords of all triggers, with the signatures of the files that they
came from. While those files are unchanged, an event that has none of the keywords is idle.
"""

import marshal
import os
import time

from memory.state import session_path, signature, state_path

# How long a change to a file that is not watched, such as Claude Code's settings, can go unnoticed.
WATCH_SECONDS = 60
_UNUSED_SECONDS = 86400


def is_idle(event: bytes) -> bool:
    name = raw_field(event, "hook_event_name")
    if name not in ("PreToolUse", "PostToolBatch"):
        return False
    try:
        with open(session_path(raw_field(event, "session_id"), raw_field(event, "agent_id")), "rb") as file:
            written_at, folder, root, keywords, signatures = marshal.loads(file.read())
    except (OSError, ValueError, EOFError, TypeError):
        return False
    if not 0 <= time.time() - written_at < WATCH_SECONDS or folder not in event:
        return False
    # Only the calls count, and not the project's own path in them.
    calls = event[event.find(b'"tool_') :].lower().replace(root, b"")
    if any(keyword in calls for keyword in keywords[name]):
        return False
    return all(signature(path) == known for path, known in signatures)


def write_watch(
    path: str, folder: str, root: str, keywords: "dict[str, set[str]]", signatures: "list[tuple[str, int]]"
) -> None:
    """`keywords` has those of each event by its name. They are looked for in the calls' JSON, whatever their case."""
    raw_root = _as_json(root).lower()
    raw = {name: {_as_json(word).lower().replace(raw_root, b"") for word in words} for name, words in keywords.items()}
    # A reader that meets half of this write finds no watch, and takes the long way.
    with open(path, "wb") as file:
        file.write(marshal.dumps((time.time(), b'"%s"' % _as_json(folder), raw_root, raw, signatures)))


def clear_old_session_files() -> None:
    """The last report goes with them, since it quotes prompts and notes."""
    folder = os.path.dirname(session_path())
    names = os.listdir(folder) if os.path.isdir(folder) else []
    for path in (state_path("report.html"), *(os.path.join(folder, name) for name in names)):
        if os.path.exists(path) and time.time() - os.path.getmtime(path) > _UNUSED_SECONDS:
            os.unlink(path)


def raw_field(event: bytes, key: str) -> str:
    """A plain string in unparsed JSON. Within a string every quote is escaped, so only a key can match."""
    start = event.find(b'"%s":' % key.encode())
    pieces = event[start : start + 500].split(b'"') if start >= 0 else []
    return pieces[3].decode("utf-8", "replace") if len(pieces) > 4 and not pieces[2].strip(b": ") else ""


def _as_json(text: str) -> bytes:
    import json

    return json.dumps(text, ensure_ascii=False)[1:-1].encode("utf-8", "replace")
