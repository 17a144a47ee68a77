"""memory eval"""

from __future__ import annotations

import os
from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any

from memory.cli.common import Args, ModelRun, add_cap_option, emit, file_text, open_library, table, tell
from memory.config import Config
from memory.errors import UserError
from memory.llm.connecting import HOOK, connect, uses_client
from memory.llm.model import ModelError
from memory.measure.evaluation import Case, parse_cases, run_case, summarise, unknown_labels
from memory.measure.feedback_cases import feedback_cases
from memory.recall.judging import judge_with
from memory.text.strings import counted

if TYPE_CHECKING:
    from memory.recall.pipeline import Judge

_MAX_CASES_BYTES = 50_000_000


def add_arguments(parser: ArgumentParser) -> None:
    cases_help = "a file of labelled prompts, one JSON object per line (- for standard input); default: your feedback"
    parser.add_argument("cases", nargs="?", help=cases_help)
    parser.add_argument("--store", metavar="FOLDER", help="score this folder alone, not the project's stores")
    parser.add_argument("--judge", action="store_true", default=None, help="use the judge (default: as configured)")
    parser.add_argument("--no-judge", action="store_false", default=None, dest="judge", help="use search alone")
    parser.add_argument("--misses", action="store_true", help="list the cases that fail")
    add_cap_option(parser)


def run(args: Args) -> int:
    """Score the notes against labelled prompts."""
    library = open_library()
    cases = _read_cases(args.cases) if args.cases else feedback_cases(library)
    library.heeds_feedback = bool(args.cases)
    if args.store:
        if not os.path.isdir(args.store):
            raise UserError(f"{args.store} is not a folder")
        library.use_only(args.store)
    unknown = unknown_labels(cases, library)
    if unknown:
        tell(f"{counted(len(unknown), 'relevant id')} in the cases, such as {unknown[0]}, match no note")
    with ModelRun(args) as run:
        judge = None
        if library.config["retrieval.judge.enabled"] if args.judge is None else args.judge:
            judge = _judge(library.config, run, is_asked_for=bool(args.judge))
        if judge:
            run.plan(len(cases), "at most")
        results = [run_case(case, library, judge) for case in cases]
    summary = {**summarise(results), "judge": judge is not None, "usage": run.meter.usage()}
    emit(args.json, summary, _eval_lines(summary, args.misses))
    failures = [result.judge_failure for result in results if result.judge_failure]
    if failures:
        how_many = counted(len(failures), "case")
        tell(f"the judge failed on {how_many}, where search answered alone. The last: {failures[-1]}")
    return int(bool(failures) and len(failures) == run.meter.calls)


def _read_cases(path: str) -> list[Case]:
    text = file_text(path, _MAX_CASES_BYTES)
    try:
        return parse_cases(text)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _judge(config: Config, run: ModelRun, *, is_asked_for: bool) -> Judge | None:
    try:
        return judge_with(run.meter.metered(connect(config)), config)
    except ModelError as error:
        if is_asked_for or error.kind != "no key" or not uses_client(config, HOOK):
            raise
        tell(f"scoring without the judge, since there is {error}")
        return None


def _eval_lines(summary: dict[str, Any], with_misses: bool) -> list[str]:
    meanings = {
        "reach": "of prompts that need a note got a relevant one, whole or as a hint",
        "hit": "of prompts that need a note got a relevant one whole",
        "silence": "of prompts that need none got no wrong one whole",
        "precision": "of the notes given whole were relevant",
        "pool": "of prompts that need a note had one among the judge's candidates",
    }
    rows = [(name, summary[name], meaning) for name, meaning in meanings.items()]
    rows += [(f"kind {kind}", share, "passed") for kind, share in summary["kinds"].items()]
    lines = [f"{counted(summary['cases'], 'case')}, judge {'on' if summary['judge'] else 'off'}"]
    lines += table(("measure", "share", ""), rows)
    lines.append(
        f"On average a prompt got {summary['characters']:,} characters, {summary['hints']:.2f} hints"
        f" and {summary['wrong_hints']:.2f} wrong hints."
    )
    if with_misses:
        misses = [
            (miss["id"], *(", ".join(miss[key]) or None for key in ("wanted", "injected", "hinted")))
            for miss in summary["misses"]
        ]
        lines += ["", *table(("missed", "wanted", "got", "hinted"), misses)]
    return lines
