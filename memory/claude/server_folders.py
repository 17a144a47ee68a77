"""Where Claude is working, as an MCP server can learn it.

The client starts a server once, in the launch folder, and does not tell it of a `cd` or of a worktree entered since.
The conversation's transcript does.
"""

from __future__ import annotations

import os
import time
from glob import escape, glob
from itertools import islice

from memory.claude.records import parse_record
from memory.claude.transcript import lines_from_end
from memory.state import claude_dir

# In the `_meta` of a call, the id that the transcript has for it.
CALL_ID = "claudecode/toolUseId"
# The client writes its transcript in batches. After /clear, or in a subagent, the call never appears there.
_LAG_SECONDS = 0.6
# After /clear the server still has the old conversation's id, and that transcript is written no more.
_LIVE_SECONDS = 15 * 60
_LINES_READ = 200


def server_folders(call_id: str) -> tuple[str, str]:
    """Claude's folder, and the one in which the client was started."""
    launch, session = os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd(), os.environ.get("CLAUDE_CODE_SESSION_ID")
    if not session:
        return launch, launch
    deadline, wanted = time.monotonic() + _LAG_SECONDS, call_id.encode("utf-8", "replace")
    lines = _last_lines(session)
    while wanted and not any(wanted in line for line in lines) and time.monotonic() < deadline:
        time.sleep(0.03)
        lines = _last_lines(session)
    folders = (parse_record(line).get("cwd") for line in lines)
    folder = next((each for each in folders if isinstance(each, str)), "")
    return folder if os.path.isdir(folder) else launch, launch


def _last_lines(session: str) -> list[bytes]:
    """Those that name a folder, the newest first. Entering a worktree moves the transcript to another project."""
    paths = glob(os.path.join(escape(claude_dir()), "projects", "*", f"{escape(session)}.jsonl"))
    try:
        path = max(paths, key=os.path.getmtime, default="")
        is_live = path and time.time() - os.path.getmtime(path) < _LIVE_SECONDS
        lines = islice(lines_from_end(path), _LINES_READ if is_live else 0)
        return [line for _, line in lines if b'"cwd":' in line]
    except OSError:
        return []
