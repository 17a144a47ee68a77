"""What commands share: declaring them, reading their arguments, printing, and calling models."""

from __future__ import annotations

import argparse
import dataclasses
import getpass
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from memory.errors import UserError
from memory.files import MAX_FILE_BYTES, decode, read_text
from memory.library import Library
from memory.llm.limits import Meter
from memory.llm.model import Model, ModelError
from memory.notes.note import Note
from memory.text.strings import counted, one_line, visible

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
    """Like `open_library`, and also names each file that was skipped."""
    library = open_library()
    for problem in library.notices():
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
    return (file_text("-") if words == ["-"] else " ".join(words)).strip()


def person(args: Args) -> str:
    try:
        return args.by or getpass.getuser()
    except (KeyError, OSError, ImportError):
        raise UserError("this account has no name; give yours with --by") from None


def emit(as_json: bool, data: object, lines: Iterable[str]) -> None:
    """Print a command's result. Everything else goes to stderr, through `tell`."""
    if as_json:
        print(json.dumps(data, indent=2, default=as_dict, allow_nan=False))
    else:
        for line in lines:
            print(visible(line))


def tell(message: str) -> None:
    print(visible(f"memory: {message}"), file=sys.stderr)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """On a terminal the last column is cut to fit."""
    cells = [[" ".join(_cell(value).split()) for value in row] for row in (header, *rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header) - 1)]
    room = shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths) if sys.stdout.isatty() else 300
    return ["  ".join([*map(str.ljust, row, widths), one_line(row[-1], max(30, room))]).rstrip() for row in cells]


def indented(text: str, margin: str = "    ") -> str:
    return "\n".join(margin + line for line in text.split("\n"))


def as_dict(value: Any) -> dict[str, Any]:
    return dataclasses.asdict(value)


def note_json(note: Note) -> dict[str, object]:
    return {
        "id": note.id,
        "path": note.path,
        "scope": note.store.scope,
        "hidden": str(note.hidden) if note.hidden else None,
        "description": note.summary,
        "name": note.name,
        "type": note.type,
        "date": note.date,
        "tags": note.tags,
        "cues": note.all_cues,
        "files": note.files,
        "before": note.before,
        "avoid": note.avoid,
        "errors": note.errors,
        "pinned": note.pinned,
        "expires": note.expires,
        "supersedes": note.supersedes,
    }


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def add_model_options(parser: argparse.ArgumentParser, *, several: bool = False) -> None:
    which = "a judge; repeat it for each" if several else "default: the relevance judge's model"
    parser.add_argument(
        "--model",
        action="append" if several else "store",
        required=several,
        default=None if several else "",
        help=f"a name from `models` in your config, or a model id ({which})",
    )
    parser.add_argument("--timeout", type=_seconds, default=120, metavar="SECONDS", help="per call (default: 120)")
    add_cap_option(parser)


def add_cap_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--max-calls", type=positive, default=200, metavar="N", help="the cap on calls (default: 200)")


def add_curating_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--apply", action="store_true", help="make the proposed changes")
    parser.add_argument("--no-model", action="store_true", help="run only the checks that need no model")
    parser.add_argument("--rubric", metavar="FILE", help="default: audit-rubric.json in the state folder, if any")
    add_model_options(parser)


class ModelRun:
    """Use it in a `with` block, which reports the calls and tokens however the run ends."""

    def __init__(self, args: Args) -> None:
        self._args, self._planned = args, 0
        self.meter = Meter(args.max_calls, self._show_progress)

    def __enter__(self) -> ModelRun:
        return self

    def __exit__(self, *_: object) -> None:
        meter = self.meter
        if meter.calls:
            tokens = f"{meter.input_tokens:,} tokens in and {meter.output_tokens:,} out"
            tell(f"used {counted(meter.calls, 'call')}, {tokens}")

    def connect(self, name: str) -> Model:
        # Imported here so that commands which call no model do not load the network code.
        from memory.judge.calls import connect

        return connect(name, timeout=self._args.timeout, meter=self.meter)

    def connect_if_possible(self) -> Model | None:
        try:
            return None if self._args.no_model else self.connect(self._args.model)
        except ModelError as error:
            if self._args.model or error.kind != "no key":
                raise
            tell(f"running only the checks that need no model, since there is {error}")
            return None

    def plan(self, calls: int, more: str = "", *, resumable: bool = False) -> None:
        """Say how many calls are coming. Above the cap, refuse to start unless a later run can resume the work."""
        self._planned, cap = calls, self.meter.max_calls
        if calls > cap and not resumable:
            raise UserError(f"this needs {calls:,} calls, and the cap is {cap:,}; raise it with --max-calls")
        if calls > 2 or (calls and more):
            tell(f"about to make {counted(calls, 'call')}{more and ', ' + more} (the cap is {cap:,})")

    def _show_progress(self, calls: int) -> None:
        if sys.stderr.isatty():
            # The cursor goes back to the start, so that the next line overwrites this one.
            print(f"call {calls} of {max(calls, self._planned)}", end="\r", file=sys.stderr, flush=True)


def _seconds(text: str) -> float:
    if not 0 < float(text) <= 3600:
        raise argparse.ArgumentTypeError("it must be above 0 and at most 3600")
    return float(text)
