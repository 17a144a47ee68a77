"""SessionEnd: start the automatic work in a detached process, since Claude Code waits only about a second."""

from __future__ import annotations

import os

from memory.config import load_config
from memory.project import find_project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def handle(event: dict[str, Any], registration: str) -> None:
    launch_folder = os.environ.get("CLAUDE_PROJECT_DIR", "")
    folder = str(event.get("cwd") or launch_folder or os.getcwd())
    config = load_config(find_project(folder, launch_folder))
    if not (config["retrieval.enabled"] and (config["curation.auto_capture"] or config["curation.auto_enrich"])):
        return
    import json
    import subprocess
    import tempfile

    from memory.system.launching import hook_command

    # A file, not a pipe: nothing here waits for the child to read it.
    with tempfile.TemporaryFile() as stdin:
        stdin.write(json.dumps({"cwd": folder, "transcript_path": event.get("transcript_path")}).encode())
        stdin.seek(0)
        subprocess.Popen(
            hook_command("memory.curate.automatic"),
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            # On Windows, a hidden console of its own. With none at all, a virtual environment's Python opens a window.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
