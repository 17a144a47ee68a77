"""The parser, and the commands' one error boundary."""

from __future__ import annotations

import argparse
import errno
import importlib
import io
import os
import sqlite3
import sys
from collections.abc import Sequence

from memory import __version__
from memory.cli.arguments import add_command
from memory.cli.output import tell
from memory.errors import UserError

# Each is a file in commands/. The help lists them in this order.
COMMANDS = (
    "search",
    "list",
    "show",
    "stores",
    "reindex",
    "add",
    "forget",
    "restore",
    "share",
    "review",
    "check",
    "why",
    "feedback",
    "eval",
    "replay",
    "report",
    "enrich",
    "capture",
    "audit",
    "dedupe",
    "judge",
    "demo",
    "enable",
    "disable",
    "config",
    "doctor",
    "install",
    "uninstall",
    "mcp",
)


def build_parser(command: str = "") -> argparse.ArgumentParser:
    """Loads only `command` if it is one, so that a search does not load the network code."""
    parser = argparse.ArgumentParser(
        prog="memory",
        description="Gives Claude Code the few saved notes that matter, at the moment they matter, or nothing.",
    )
    parser.add_argument("--version", action="version", version=f"memory-recall {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in [command] if command in COMMANDS else COMMANDS:
        module = importlib.import_module(f"memory.cli.commands.{name}")
        if hasattr(module, "run"):
            subparser = add_command(commands, name, module.run)
        else:
            subparser = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        if hasattr(module, "add_arguments"):
            module.add_arguments(subparser)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    argv = sys.argv[1:] if argv is None else argv
    parser = build_parser(argv[0] if argv else "")
    args = parser.parse_args(argv)
    if "run" not in args:
        parser.print_help()
        return 0
    try:
        status = args.run(args) or 0
        sys.stdout.flush()
    except (UserError, OSError, sqlite3.OperationalError) as error:
        if _has_reader_gone(error):
            # Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        else:
            tell(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    return status


def _has_reader_gone(error: Exception) -> bool:
    """As `head` does. Windows calls a write to such a pipe an invalid argument."""
    is_invalid_write = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (os.name == "nt" and is_invalid_write)
