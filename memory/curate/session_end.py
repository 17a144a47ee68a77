"""SessionEnd: start the automatic work in a detached process, since Claude Code waits only about a second."""

from __future__ import annotations

from memory.claude.events import Event
from memory.config import load_config
from memory.project import find_project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def handle(payload: dict[str, Any], registration: str) -> None:
    event = Event(payload)
    config = load_config(find_project(event.folder, event.launch_folder))
    if not (config["retrieval.enabled"] and (config["curation.auto_capture"] or config["curation.auto_enrich"])):
        return
    import json
    import subprocess
    import tempfile

    from memory.system.launching import hook_command

    # A file, not a pipe: nothing here waits for the child to read it.
    with tempfile.TemporaryFile() as stdin:
        stdin.write(json.dumps({"cwd": event.folder, "transcript_path": event.transcript}).encode())
        stdin.seek(0)
        subprocess.Popen(
            hook_command("memory.curate.background.automatic"),
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            # On Windows, a hidden console of its own. With none at all, a virtual environment's Python opens a window.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
