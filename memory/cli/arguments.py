"""Declaring commands, and turning their arguments into things to work on."""

from __future__ import annotations

import argparse
import getpass
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from memory.cli.output import tell
from memory.errors import UserError
from memory.library import Library
from memory.system.reading import MAX_FILE_BYTES, decode, read_text
from memory.text.strings import well_formed

Args = argparse.Namespace
if TYPE_CHECKING:
    Commands = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Commands = argparse._SubParsersAction


def add_command(commands: Commands, name: str, run: Callable[[Args], int | None]) -> argparse.ArgumentParser:
    """The function's docstring is the command's help, and its first line is the summary in a list of commands."""
    summary = (run.__doc__ or "").strip()
    parser = commands.add_parser(name, help=summary.split("\n")[0], description=summary, allow_abbrev=False)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=run, parser=parser)
    return parser


def positive(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 10**9):
        raise argparse.ArgumentTypeError("it must be a whole number, 1 or more")
    return int(text)


def open_library(*, in_memory: bool = False) -> Library:
    library = Library(os.getcwd(), in_memory=in_memory)
    for problem in library.config.problems:
        tell(problem)
    return library


def open_stores() -> Library:
    """The library, after a word about any file that is skipped."""
    library = open_library()
    for problem in library.index.problems():
        tell(problem)
    return library


def file_text(path: str, limit: int = MAX_FILE_BYTES) -> str:
    """`-` is standard input."""
    try:
        return decode(sys.stdin.buffer.read(limit + 1), limit) if path == "-" else read_text(path, limit)
    except UserError as error:
        raise UserError(f"{'standard input' if path == '-' else path}: {error}") from None


def typed_text(words: list[str]) -> str:
    """The words of the command line, or standard input for a lone `-`."""
    return (file_text("-") if words == ["-"] else well_formed(" ".join(words))).strip()


def person(args: Args) -> str:
    try:
        return well_formed(args.by or getpass.getuser())
    except (KeyError, OSError, ImportError):
        raise UserError("this account has no name; give yours with --by") from None
