"""Running one tool, and the server's one error boundary."""

from __future__ import annotations

import importlib
import sqlite3

from memory.claude.server_folders import server_folders
from memory.errors import UserError, warn
from memory.library import Library
from memory.mcp.arguments import checked
from memory.mcp.catalog import TOOLS
from memory.text.strings import one_line


def call(name: str, arguments: object, call_id: str) -> tuple[str, bool]:
    """The text for Claude, and whether the call failed."""
    try:
        given = checked(TOOLS[name], arguments)
        # Opened for each call, since notes, settings and Claude's folder change while the server runs.
        library = Library(*server_folders(call_id))
        for problem in library.config.problems:
            warn(problem)
        return importlib.import_module(f"memory.mcp.tools.{name}").run(library, **given), False
    except (UserError, OSError, sqlite3.OperationalError) as error:
        from memory.mcp.quoting import as_text

        return as_text(one_line(str(error), 2000)), True
    except Exception as error:
        import traceback

        # The message is left out: it may quote a prompt or a key.
        place = traceback.extract_tb(error.__traceback__)[-1]
        return f"memory-recall has a bug: {type(error).__name__} at {place.filename}:{place.lineno}", True
