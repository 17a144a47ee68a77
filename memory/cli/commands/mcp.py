"""memory mcp"""

from __future__ import annotations

from memory.cli.common import Args
from memory.mcp.stdio import serve


def run(args: Args) -> None:
    """Serve the notes as MCP tools. Claude Code starts this itself.

    It speaks on standard input and output.
    """
    serve()
