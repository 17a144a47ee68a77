"""The prompt hook as a process that lasts the session. The plugin's module starts it while the judge is on.

Preparing the judge's request in a new process takes longer than the search does: it loads the secret rules, and
stems and redacts fifteen notes. Here that is paid once. Settings and notes are still read again at every prompt.
"""

from __future__ import annotations

import gc
import json
import sys
from typing import Any

from memory.files import parse_json
from memory.recall import hook


def handle(payload: dict[str, Any]) -> None:
    """Each event is a line on stdin, and its output a line on stdout. An error ends the process, as in any hook."""
    while payload:
        print(json.dumps({"output": hook.handle(payload)}), flush=True)
        # Closes the databases now, so that no file stays open between prompts.
        gc.collect()
        payload = parse_json(sys.stdin.buffer.readline().decode() or "{}")
