"""A command's use of models: the options, the count beforehand, the progress, and the bill."""

from __future__ import annotations

import argparse
import sys

from memory.cli.arguments import Args, positive
from memory.cli.output import tell
from memory.errors import UserError
from memory.judge.calls import TIMEOUT_SECONDS, connect
from memory.llm.metering import Meter
from memory.llm.model import Model, ModelError
from memory.text.strings import counted

DEFAULT_CAP = 200


def add_model_options(parser: argparse.ArgumentParser, *, several: bool = False) -> None:
    which = "a judge; repeat it for each" if several else "default: the judge's"
    parser.add_argument(
        "--model",
        action="append" if several else "store",
        required=several,
        default=None if several else "",
        help=f"a name from `models` in your config, or a model id ({which})",
    )
    parser.add_argument(
        "--timeout", type=_seconds, default=TIMEOUT_SECONDS, metavar="SECONDS", help="for each call (default: 120)"
    )
    add_cap_option(parser)


def add_cap_option(parser: argparse.ArgumentParser) -> None:
    cap_help = "the most calls to make (default: %(default)s)"
    parser.add_argument("--max-calls", type=positive, default=DEFAULT_CAP, metavar="N", help=cap_help)


def add_curating_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--apply", action="store_true", help="make the changes, and do not only propose them")
    parser.add_argument("--no-model", action="store_true", help="report only what plain code can find")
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
        return connect(name, timeout=self._args.timeout, meter=self.meter)

    def connect_if_possible(self) -> Model | None:
        try:
            return None if self._args.no_model else self.connect(self._args.model)
        except ModelError as error:
            if self._args.model or error.kind != "no key":
                raise
            tell(f"reporting only what plain code can find, since there is {error}")
            return None

    def plan(self, calls: int, more: str = "", *, resumable: bool = False) -> None:
        """Say how many calls are coming. Past the cap, refuse to start what a later run could not finish."""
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
