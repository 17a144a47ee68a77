# TRANSITION
from __future__ import annotations

from typing import Any

from memory.claude.events import COMMAND, KINDS, PROMPT
from memory.claude.install import our_hooks
from memory.system.launching import BOOT, PYTHON_OPTIONS


def hook_settings(python: str, package: str) -> dict[str, list[dict[str, Any]]]:
    hooks: dict[str, list[dict[str, Any]]] = {}
    for name, tools, kind in (*KINDS, ("SessionEnd", (), "end")):
        handler = {COMMAND: "recall.before_command", "end": "curate.session_end"}.get(kind, "recall.hook")
        args = [*PYTHON_OPTIONS, "-c", BOOT, package, "memory." + handler]
        hook = {"type": "command", "command": python, "args": args, "timeout": 15 if kind == PROMPT else 10}
        hooks.setdefault(name, []).append({**({"matcher": "|".join(tools)} if tools else {}), "hooks": [hook]})
    return hooks


def registered_hooks(settings: dict[str, Any], event: str) -> list[dict[str, Any]]:
    return our_hooks(settings).get(event, [])
