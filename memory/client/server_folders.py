"""Where Claude is working, as an MCP server can learn it.

The client starts a server once, in the launch folder, and does not tell it of a `cd` or of a worktree entered since.
The conversation's transcript does.
"""

from __future__ import annotations

import os
import time
from glob import escape, glob
from itertools import islice

from memory.client.records import parse_record
from memory.client.transcript import lines_from_end
from memory.system.state import claude_dir

# After /clear the server still has the old conversation's id, and that transcript is written no more.
_LIVE_SECONDS = 15 * 60
_LINES_READ = 200


def server_folders() -> tuple[str, str]:
    """Claude's folder, and the one in which the client was started."""
    launch = os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()
    session = os.environ.get("CLAUDE_CODE_SESSION_ID")
    # Entering a worktree may move the transcript to that folder's project.
    paths = glob(os.path.join(escape(claude_dir()), "projects", "*", f"{escape(session)}.jsonl")) if session else []
    try:
        path = max(paths, key=os.path.getmtime, default="")
        is_live = path and time.time() - os.path.getmtime(path) < _LIVE_SECONDS
        folder = _last_folder(path) if is_live else ""
    except OSError:
        folder = ""
    return folder if os.path.isdir(folder) else launch, launch


def _last_folder(transcript: str) -> str:
    records = (parse_record(line) for _, line in islice(lines_from_end(transcript), _LINES_READ))
    return next((record["cwd"] for record in records if isinstance(record.get("cwd"), str)), "")
