"""memory eval: scoring the notes against labelled prompts."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from memory.claude.transcript import Turn, joined, turn_in
from memory.cli.common import (
    Args,
    Commands,
    ModelRun,
    add_cap_option,
    add_command,
    emit,
    file_text,
    open_library,
    table,
    tell,
)
from memory.config import Config
from memory.curate.feedback import all_feedback
from memory.errors import UserError
from memory.files import parse_json
from memory.library import Library
from memory.llm.connect import connect
from memory.llm.model import ModelError, Reply
from memory.notes.note import Note, stem_of
from memory.notes.stores import Store
from memory.recall.feedback import MISSED
from memory.recall.hook import try_prompt
from memory.recall.relevance import judge_with
from memory.recall.result import FULL, HINT
from memory.text.strings import counted

if TYPE_CHECKING:
    from memory.recall.result import Judge

_MAX_CASES_BYTES = 50_000_000


@dataclass(frozen=True)
class Case:
    id: str
    kind: str
    prompt: str
    history: list[Turn]
    relevant: set[str]
    # These count neither for nor against.
    acceptable: set[str]

    def has_right(self, names: list[str]) -> bool:
        return not self.relevant.isdisjoint(names)

    def wrong(self, names: list[str]) -> set[str]:
        return set(names) - self.relevant - self.acceptable


@dataclass(frozen=True)
class Result:
    case: Case
    injected: list[str]
    pool: list[str]
    judge_failure: str
    hinted: list[str]
    characters: int

    @property
    def passed(self) -> bool:
        return self.case.has_right(self.injected) if self.case.relevant else not self.case.wrong(self.injected)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "eval", _eval)
    cases_help = "a file of labelled prompts, one JSON object per line (- for standard input); default: your feedback"
    parser.add_argument("cases", nargs="?", help=cases_help)
    parser.add_argument("--store", metavar="FOLDER", help="score this folder alone, not the project's stores")
    parser.add_argument("--judge", action="store_true", default=None, help="use the judge (default: if it is on)")
    parser.add_argument("--no-judge", action="store_false", default=None, dest="judge", help="use BM25 alone")
    parser.add_argument("--misses", action="store_true", help="list the cases that fail")
    add_cap_option(parser)


def _eval(args: Args) -> int:
    """Score the notes against labelled prompts."""
    library = open_library()
    cases = parse_cases(file_text(args.cases, _MAX_CASES_BYTES)) if args.cases else _feedback_cases(library)
    if args.store:
        if not os.path.isdir(args.store):
            raise UserError(f"{args.store} is not a folder")
        library = Library.of_stores(library.project, [Store("other", args.store, library.project)], library.config)
    # When the feedback is the test set, it must not also steer the results.
    library.heeds_feedback = bool(args.cases)
    known = {name for note in library.notes() for name in (note.id, stem_of(note.path))}
    if unknown := sorted({name for case in cases for name in case.relevant} - known):
        tell(f"{counted(len(unknown), 'relevant id')} in the cases, such as {unknown[0]}, match no note")
    with ModelRun(args) as run:
        judge = _judge(library.config, run, is_asked_for=args.judge) if args.judge is not False else None
        if judge:
            run.plan(len(cases), "at most")
        results = [run_case(case, library, judge) for case in cases]
    summary = {**summarise(results), "judge": judge is not None, "usage": run.meter.usage()}
    emit(args.json, summary, _eval_lines(summary, args.misses))
    failures = [result.judge_failure for result in results if result.judge_failure]
    if failures:
        tell(f"the judge failed on {counted(len(failures), 'case')}, so BM25 answered. The last: {failures[-1]}")
    return int(bool(failures) and len(failures) == run.meter.calls)


def _judge(config: Config, run: ModelRun, *, is_asked_for: bool) -> Judge | None:
    if not (is_asked_for or config["retrieval.judge.enabled"]):
        return None
    try:
        return judge_with(run.meter.metered(connect(config)), config)
    except ModelError as error:
        # A command cannot use Claude Code's model, so a user whose hook does need not have a key.
        if is_asked_for or error.kind != "no key":
            raise
        tell(f"scoring without the judge, since there is {error}")
        return None


def _eval_lines(summary: dict[str, Any], with_misses: bool) -> list[str]:
    meanings = {
        "reach": "of prompts that need a note had a relevant one injected, in full or as a hint",
        "hit": "of prompts that need a note had a relevant one injected in full",
        "silence": "of prompts that need none had no wrong one injected in full",
        "precision": "of the full notes were relevant",
        "pool": "of prompts that need a note had one among the judge's candidates",
    }
    rows = [(name, summary[name], meaning) for name, meaning in meanings.items()]
    rows += [(f"kind {kind}", share, "passed") for kind, share in summary["kinds"].items()]
    lines = [f"{counted(summary['cases'], 'case')}, judge {'on' if summary['judge'] else 'off'}"]
    lines += table(("measure", "share", ""), rows)
    lines.append(
        f"On average a prompt added {summary['characters']:,} characters, {summary['hints']:.2f} hints"
        f" and {summary['wrong_hints']:.2f} wrong hints."
    )
    if with_misses:
        misses = [
            (miss["id"], *(", ".join(miss[key]) or None for key in ("wanted", "injected", "hinted")))
            for miss in summary["misses"]
        ]
        lines += ["", *table(("missed", "wanted", "injected", "hinted"), misses)]
    return lines


def _feedback_cases(library: Library) -> list[Case]:
    """A case for each piece of feedback. It says nothing about the other notes, so they are all acceptable."""
    feedback = [(note, item) for note, item in all_feedback(library) if not note.hidden]
    if not feedback:
        raise UserError("there is no feedback to score against yet; name a file of cases, or see `memory feedback -h`")
    live = library.live()
    others = {note.key: {other.id for other in live if other.key != note.key} for note, _ in feedback}
    return [
        Case(
            id=f"{note.id}: {item.prompt}",
            kind=item.verdict,
            prompt=item.prompt,
            history=[],
            relevant={note.id} if item.verdict == MISSED else set(),
            acceptable=others[note.key] - {stem_of(note.path)},
        )
        for note, item in feedback
    ]


def parse_cases(text: str) -> list[Case]:
    cases = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            cases += [_case(parse_json(line), number)] if line.strip() else []
        except UserError as error:
            raise UserError(f"line {number} of the cases: {error}") from None
    if not cases:
        raise UserError("there are no cases in that file")
    return cases


def run_case(case: Case, library: Library, judge: Judge | None) -> Result:
    def label(note: Note) -> str:
        return note.id if note.id in case.relevant | case.acceptable else stem_of(note.path)

    result = try_prompt(case.prompt, library, case.history, judge)
    injected, hinted = ([label(note) for note in result.notes(outcome)] for outcome in (FULL, HINT))
    verdict = result.verdict
    if not judge:
        # A model that keeps nothing reveals the pool that a real one would be shown.
        keeps_nothing = judge_with(lambda request: Reply('{"keep": []}'), library.config)
        verdict = try_prompt(case.prompt, library, case.history, keeps_nothing).verdict
    pool = [label(note) for note in verdict.shown] if verdict else []
    return Result(case, injected, pool, verdict.failure if verdict else "", hinted, len(result.text))


def summarise(results: list[Result]) -> dict[str, Any]:
    needing_a_note = [result for result in results if result.case.relevant]
    right = sum(len(result.case.relevant.intersection(result.injected)) for result in results)
    wrong = sum(len(result.case.wrong(result.injected)) for result in results)
    kinds = sorted({result.case.kind for result in results} - {""})
    return {
        "cases": len(results),
        "reach": _share([result.case.has_right(result.injected + result.hinted) for result in needing_a_note]),
        "hit": _share([result.passed for result in needing_a_note]),
        "silence": _share([result.passed for result in results if not result.case.relevant]),
        "precision": round(right / (right + wrong), 3) if right + wrong else None,
        "pool": _share([result.case.has_right(result.pool) for result in needing_a_note]),
        "hints": _mean([len(result.hinted) for result in results]),
        "wrong_hints": _mean([len(result.case.wrong(result.hinted)) for result in results]),
        "characters": round(_mean([result.characters for result in results])),
        "kinds": {kind: _share([result.passed for result in results if result.case.kind == kind]) for kind in kinds},
        "judge_failures": sum(bool(result.judge_failure) for result in results),
        "misses": [
            {
                "id": result.case.id,
                "wanted": sorted(result.case.relevant),
                "injected": result.injected,
                "hinted": result.hinted,
            }
            for result in results
            if not result.passed
        ],
    }


def _share(outcomes: list[bool]) -> float | None:
    return round(sum(outcomes) / len(outcomes), 3) if outcomes else None


def _mean(counts: list[int]) -> float:
    return round(sum(counts) / max(1, len(counts)), 3)


def _case(document: Any, number: int) -> Case:
    fields = {key.lower(): value for key, value in document.items()} if isinstance(document, dict) else {}
    if not isinstance(fields.get("prompt"), str) or "relevant" not in fields:
        raise UserError('a case is an object with a "prompt" and a list of "relevant" ids')
    history = _turns(fields.get("history") or [])
    labels = (_labels(fields, key) for key in ("relevant", "acceptable"))
    return Case(str(fields.get("id") or number), str(fields.get("kind") or ""), fields["prompt"], history, *labels)


def _turns(history: Any) -> list[Turn]:
    """The turns that the hook would read from a transcript with these messages."""
    try:
        records = [{"type": message["role"].lower(), "content": message["text"].strip()} for message in history]
    except (TypeError, KeyError, AttributeError):
        raise UserError('each turn of "history" needs a "role" and a "text"') from None
    if any(record["type"] not in ("user", "human", "assistant") for record in records):
        raise UserError('a turn\'s "role" must be "user" or "assistant"')
    turns: list[Turn] = []
    for turn in filter(None, map(turn_in, records)):
        continues_reply = turns and turn.role == turns[-1].role == "assistant"
        turns.append(joined(turns.pop(), turn) if continues_reply else turn)
    return turns


def _labels(fields: dict[str, Any], key: str) -> set[str]:
    labels = fields.get(key) or []
    if not isinstance(labels, list) or not all(isinstance(label, str) for label in labels):
        raise UserError(f'"{key}" must be a list of ids')
    return {label.strip().removesuffix(".md") for label in labels}
