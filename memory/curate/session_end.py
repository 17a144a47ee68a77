"""The SessionEnd hook: queue the session for capture, and start the background worker.

Claude Code waits only about a second for this hook, so it imports little and leaves the work to a detached process.
"""

from __future__ import annotations

import json
import subprocess
import tempfile
from typing import Any

from memory.claude.backlog import Backlog
from memory.claude.events import parse_event
from memory.config import Config, load_config
from memory.entry import hook_command
from memory.llm.connect import API, choose_transport
from memory.project import find_project


def handle(payload: dict[str, Any]) -> None:
    event = parse_event(payload)
    project = find_project(event.folder, event.launch_folder)
    config = load_config(project)
    if is_on(config, "curation.auto_capture"):
        Backlog(project).add(event.transcript, has_ended=True)
    # Claude Code's model ends with the session. On that transport the module starts the worker in the next one.
    if choose_transport(config, "curation.transport") == API:
        _detach_worker(config, event.folder)


def start_worker(folder: str) -> None:
    """Start the background work from a command, unless it has to wait for Claude Code's model."""
    config = load_config(find_project(folder))
    if choose_transport(config, "curation.transport", assume_module=True) == API:
        _detach_worker(config, folder)


def is_on(config: Config, switch: str) -> bool:
    return bool(config["retrieval.enabled"] and config[switch])


def _detach_worker(config: Config, folder: str) -> None:
    if not (is_on(config, "curation.auto_capture") or is_on(config, "curation.auto_enrich")):
        return
    # A file and not a pipe, since nothing here waits for the child to read it.
    with tempfile.TemporaryFile() as stdin:
        stdin.write(json.dumps({"cwd": folder}).encode())
        stdin.seek(0)
        subprocess.Popen(
            hook_command("memory.curate.background"),
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            # On Windows, a hidden console of its own. With none at all, a virtual environment's Python opens a window.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
