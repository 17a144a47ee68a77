"""Our MCP server among the user's own, for people who installed the package and not the plugin."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

from memory.claude.installation import servers_path
from memory.errors import UserError
from memory.files import ChangedMeanwhile, decode, exclusively, parse_json, write_atomically
from memory.system.launching import PACKAGE_PARENT, PYTHON_OPTIONS

NAME = "memory-recall"
# The client keeps its own state in the same file, and rewrites it often.
_MAX_BYTES = 200_000_000
_ATTEMPTS = 5


def install() -> bool:
    """Returns whether the file had to change."""
    args = [*PYTHON_OPTIONS, os.path.join(PACKAGE_PARENT, "memory", "__main__.py"), "mcp"]
    return _set({"type": "stdio", "command": sys.executable, "args": args})


def uninstall() -> bool:
    """Returns whether there was anything to remove."""
    return _set(None)


def _set(server: dict[str, object] | None) -> bool:
    path = servers_path()
    try:
        with exclusively("settings"):
            for _ in range(_ATTEMPTS - 1):
                try:
                    return _edit(path, server)
                except ChangedMeanwhile:
                    continue
            return _edit(path, server)
    except UserError as error:
        raise UserError(f"{path} was left alone: {error}") from None


def _edit(path: str, server: dict[str, object] | None) -> bool:
    before = Path(path).read_bytes() if os.path.isfile(path) else None
    if not server and NAME.encode() not in (before or b""):
        return False
    text = decode(before or b"", _MAX_BYTES)
    document = parse_json(text.strip() or "{}")
    if not _put(document, server):
        return False
    # JavaScript writes half of a cut emoji as an escape, which must stay one.
    after = json.dumps(document, indent=2, ensure_ascii=False).encode("utf-8", "backslashreplace").decode("utf-8")
    write_atomically(path, after + ("\n" if text.endswith("\n") else ""), private=before is None, edit_of=before)
    # An edit keeps the file's date, by which a running client tells that it must read the file again.
    os.utime(path)
    return True


def _put(document: Any, server: dict[str, object] | None) -> bool:
    servers = document.get("mcpServers") or {} if isinstance(document, dict) else None
    if not isinstance(servers, dict):
        raise UserError("it is not in the form that Claude Code reads")
    present = servers.get(NAME)
    if present is not None and not _is_ours(present):
        if server:
            raise UserError(f"another MCP server there is called {NAME}")
        return False
    # What the user has added to our entry, such as `env`, stays.
    wanted = server and {**(present or {}), **server}
    if wanted == present:
        return False
    document["mcpServers"] = {**servers, NAME: wanted}
    if not wanted:
        del document["mcpServers"][NAME]
    if not document["mcpServers"]:
        del document["mcpServers"]
    return True


def _is_ours(server: object) -> bool:
    args = server.get("args") if isinstance(server, dict) else None
    return isinstance(args, list) and args[-1:] == ["mcp"] and "__main__.py" in str(args)
