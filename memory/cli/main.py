"""The parser, and the commands' one error boundary."""

from __future__ import annotations

import argparse
import errno
import importlib.util
import io
import os
import sqlite3
import sys
from collections.abc import Sequence
from difflib import get_close_matches

from memory import __version__
from memory.cli.common import Args, add_command, tell
from memory.errors import UserError
from memory.text.strings import well_formed

# The commands that each module of this package declares in its `add_commands`.
_MODULES = {
    "find": ("search", "list", "show", "stores", "reindex"),
    "edit": ("add", "edit", "forget", "restore", "share", "enrich", "feedback"),
    "explain": ("why", "replay"),
    "curate": ("capture", "audit", "dedupe", "review", "check"),
    "judge": ("judge",),
    "enable": ("enable", "disable"),
    "demo": ("demo",),
    "setup": ("config", "install", "uninstall", "mcp"),
    "doctor": ("doctor",),
    "eval": ("eval",),
    "report": ("report",),
}
_GROUPS = {
    "Find notes": ("search", "list", "show", "stores"),
    "Keep notes": ("add", "edit", "forget", "restore", "share", "review", "check"),
    "Understand recall": ("why", "feedback", "replay", "report", "eval"),
    "With a model": ("enrich", "capture", "audit", "dedupe", "judge"),
    "Set up": ("doctor", "demo", "enable", "disable", "config", "install", "uninstall", "reindex", "mcp"),
}
COMMANDS = tuple(name for names in _GROUPS.values() for name in names)
# What the skills, and other programs, call these commands.
_OTHER_NAMES = {
    "remember": "add",
    "save": "add",
    "ls": "list",
    "find": "search",
    "read": "show",
    "rm": "forget",
    "remove": "forget",
    "delete": "forget",
    "setup": "doctor",
    "status": "doctor",
    "version": "--version",
}


def build_parser(command: str = "") -> argparse.ArgumentParser:
    """Loads only `command` if it is one, so that a search does not load the network code."""
    parser = argparse.ArgumentParser(
        prog="memory",
        usage="memory COMMAND [--help] [--json] ...",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"memory-recall {__version__}")
    commands = parser.add_subparsers(prog="memory", metavar="COMMAND", help=argparse.SUPPRESS)
    for module_name, names in _MODULES.items():
        is_wanted = command in names or command not in COMMANDS
        if is_wanted and importlib.util.find_spec(f"memory.cli.{module_name}"):  # TRANSITION: find_spec
            importlib.import_module(f"memory.cli.{module_name}").add_commands(commands)
    for name in [command] if command in COMMANDS else COMMANDS:  # TRANSITION: the whole loop
        if name in commands.choices or not os.path.exists(f"{os.path.dirname(__file__)}/commands/{name}.py"):
            continue
        module = importlib.import_module(f"memory.cli.commands.{name}")
        if hasattr(module, "run"):
            subparser = add_command(commands, name, module.run)
        else:
            subparser = commands.add_parser(name, description=module.__doc__)
        if hasattr(module, "add_arguments"):
            module.add_arguments(subparser)
    parser.description = _overview({name: each.description or "" for name, each in commands.choices.items()})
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


def _parse(argv: Sequence[str]) -> Args:
    """Exits after printing help, or what is wrong with the line."""
    if not argv or argv[0] == "help":
        argv = [*argv[1:], "--help"]
    parser = build_parser(argv[0])
    if argv[0] not in COMMANDS and not argv[0].startswith("-"):
        typed = argv[0].lower()
        guess = _OTHER_NAMES.get(typed) or "".join(get_close_matches(typed, COMMANDS, 1))
        advice = f"did you mean `memory {guess}`?" if guess else "`memory --help` lists them"
        parser.exit(2, f"memory: {argv[0]!r} is not a command; {advice}\n")
    args, extra = parser.parse_known_args(argv)
    if extra:
        # The command's own usage shows what it would have taken.
        (args.parser if argv[0] in COMMANDS else parser).error(f"unrecognized arguments: {' '.join(extra)}")
    if "run" not in args:
        parser.error("name a command")
    return args


def _overview(descriptions: dict[str, str]) -> str:
    lines = ["Gives Claude the few saved notes that matter, when they matter, or nothing."]
    for heading, names in _GROUPS.items():
        lines += ["", f"{heading}:"]
        lines += [f"  {name:11}{descriptions[name].splitlines()[0]}" for name in names if name in descriptions]
    return "\n".join(lines)
