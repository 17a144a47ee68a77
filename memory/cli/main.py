"""The `memory` command: parses the arguments, runs a command, and reports its error."""

from __future__ import annotations

import argparse
import errno
import importlib
import io
import os
import sqlite3
import sys
from collections.abc import Sequence
from difflib import get_close_matches

from memory import __version__
from memory.cli.common import Args, tell
from memory.errors import UserError
from memory.text.strings import well_formed

# The headings of the help. Under each, its commands and the module of this package that declares them.
_GROUPS = {
    "Everyday commands": {
        "add": "edit",
        "edit": "edit",
        "forget": "edit",
        "search": "find",
        "list": "find",
        "show": "find",
        "why": "explain",
        "doctor": "setup",
    },
    "Set up": {
        "demo": "demo",
        "stores": "find",
        "enable": "setup",
        "disable": "setup",
        "config": "setup",
        "install": "setup",
        "uninstall": "setup",
    },
    "Maintain notes": {"restore": "edit", "share": "edit", "review": "curate", "check": "curate"},
    "Measure and tune": {"report": "report", "feedback": "edit", "replay": "explain", "eval": "eval"},
    "Use a model": {"enrich": "edit", "capture": "curate", "audit": "curate", "dedupe": "curate", "judge": "judge"},
    "Rarely needed": {"reindex": "find", "mcp": "setup"},
}
COMMANDS = {name: module for group in _GROUPS.values() for name, module in group.items()}


def build_parser(command: str = "") -> argparse.ArgumentParser:
    """Given a command, loads only its module, so that a search does not load the network code."""
    parser = argparse.ArgumentParser(
        prog="memory",
        usage="memory COMMAND [--help] [--json] ...",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"memory-recall {__version__}")
    commands = parser.add_subparsers(prog="memory", metavar="COMMAND", help=argparse.SUPPRESS)
    for module in [COMMANDS[command]] if command in COMMANDS else dict.fromkeys(COMMANDS.values()):
        importlib.import_module(f"memory.cli.{module}").add_commands(commands)
    parser.description = _overview({name: sub.description or "" for name, sub in commands.choices.items()})
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    args = _parse([well_formed(word) for word in (sys.argv[1:] if argv is None else argv)])
    try:
        status = args.run(args) or 0
        sys.stdout.flush()
    except (UserError, OSError, sqlite3.OperationalError) as error:
        if _is_broken_pipe(error):
            # Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        else:
            tell(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    return status


def _is_broken_pipe(error: Exception) -> bool:
    """True if stdout was closed early, e.g. piped to head. Windows reports that as EINVAL."""
    is_invalid_write = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (os.name == "nt" and is_invalid_write)


def _parse(argv: Sequence[str]) -> Args:
    """Exits after printing the help or a usage error."""
    if not argv or argv[0] == "help":
        argv = [*argv[1:], "--help"]
    parser = build_parser(argv[0])
    if argv[0] not in COMMANDS and not argv[0].startswith("-"):
        guess = get_close_matches(argv[0].lower(), COMMANDS, 1)
        advice = f"did you mean `memory {guess[0]}`?" if guess else "`memory --help` lists them"
        parser.exit(2, f"memory: {argv[0]!r} is not a command; {advice}\n")
    args, extra = parser.parse_known_args(argv)
    if extra:
        # Show the command's own usage, which lists its options.
        (args.parser if argv[0] in COMMANDS else parser).error(f"unrecognized arguments: {' '.join(extra)}")
    if "run" not in args:
        parser.error("name a command")
    return args


def _overview(descriptions: dict[str, str]) -> str:
    lines = ["Injects a saved note into Claude Code when it applies."]
    for heading, names in _GROUPS.items():
        lines += ["", f"{heading}:"]
        lines += [f"  {name:11}{descriptions[name].splitlines()[0]}" for name in names if name in descriptions]
    return "\n".join([*lines, "", "`memory COMMAND --help` explains a command and its options."])
