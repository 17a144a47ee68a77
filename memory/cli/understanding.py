"""why, eval, replay, report."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING, Any

from memory.cli.arguments import Args, Commands, add_command, file_text, open_workspace, positive, typed_text
from memory.cli.model_run import ModelRun, add_cap_option
from memory.cli.output import counted, emit, table, tell
from memory.client.past_conversations import choose_transcripts
from memory.errors import UserError
from memory.measure.evaluation import parse_cases, run_case, summarise, unknown_labels
from memory.measure.replay import replay
from memory.notes.stores import Store
from memory.recall.conversation import Conversation
from memory.recall.explanation import explain
from memory.recall.history import History
from memory.recall.judging import api_model, judge_with
from memory.recall.pipeline import recall
from memory.report.facts import gather_facts
from memory.report.page import render_page
from memory.search.catalog import find_entry
from memory.search.index import Index
from memory.search.ranking import Query
from memory.system.atomic import write_atomically
from memory.system.state import make_private_folder, state_path
from memory.text.clipping import one_line

if TYPE_CHECKING:
    from memory.recall.pipeline import Judge

_MAX_CASES_BYTES = 50_000_000
_DEEPEST_RANK_SOUGHT = 1000


def register(commands: Commands) -> None:
    parser = add_command(commands, "why", _why)
    parser.add_argument("prompt", nargs="*", help="trace this prompt now (- for standard input)")
    parser.add_argument("--session", default="", metavar="ID", help="the last prompt of this conversation")
    parser.add_argument("--note", metavar="ID", help="also say what became of this note")
    parser.add_argument("--judge", action="store_true", help="with a prompt: call the judge too")

    parser = add_command(commands, "eval", _eval)
    parser.add_argument("cases", help="a file of labelled prompts, one JSON object per line (- for standard input)")
    parser.add_argument("--store", metavar="FOLDER", help="score this folder alone, not the project's stores")
    parser.add_argument("--judge", action="store_true", default=None, help="use the judge (default: as configured)")
    parser.add_argument("--no-judge", action="store_false", default=None, dest="judge", help="do not")
    parser.add_argument("--misses", action="store_true", help="list the cases that fail")
    add_cap_option(parser)

    parser = add_command(commands, "replay", _replay)
    parser.add_argument("transcripts", nargs="*", metavar="TRANSCRIPT", help="default: this project's newest")
    parser.add_argument("--last", type=positive, default=5, metavar="N", help="how many (default: %(default)s)")

    parser = add_command(commands, "report", _report)
    parser.add_argument("--output", metavar="FILE", help="default: report.html in the state folder")


def _why(args: Args) -> None:
    """Explain what was recalled for the last prompt, or would be for a given one."""
    workspace = open_workspace()
    if args.prompt:
        judge = judge_with(api_model(workspace.config), workspace.config) if args.judge else None
        trace = recall(typed_text(args.prompt), Conversation(), workspace, judge).as_json()
        lines = explain(trace)
    else:
        traces = History(workspace.project).traces(1, args.session)
        if not traces:
            where = "conversation" if args.session else "project"
            raise UserError(f"no prompt has been traced in this {where} yet; try `memory why PROMPT`")
        trace = traces[0]
        lines = [time.strftime("at: %Y-%m-%d %H:%M:%S", time.localtime(trace["at"])), *explain(trace)]
    if not workspace.config["retrieval.enabled"]:
        tell(f"recall is switched off by {workspace.config.sources['retrieval.enabled']}, so the hook does nothing")
    if args.note:
        trace["note"] = _fate_of(args.note, trace, workspace.index)
        lines.append("{id}: {outcome}".format(**trace["note"]))
    emit(args.json, trace, lines)


def _fate_of(name: str, trace: dict[str, Any], index: Index) -> dict[str, str]:
    entry = find_entry(index, name)
    outcome = next((each["outcome"] for each in trace["candidates"] if each["path"] == entry.path), "")
    if not outcome and entry.hidden:
        outcome = f"hidden, as {entry.hidden}"
    if not outcome:
        query = Query()
        query.weights = dict.fromkeys(trace["terms"], 1.0)
        found = index.search(query, _DEEPEST_RANK_SOUGHT)[1]
        shared = next((match.terms for other, match in found if other.path == entry.path), None)
        outcome = f"ranked below the candidates; it has only: {' '.join(shared)}" if shared else "it has no search term"
        outcome += ". A cue in the words of this prompt would help"
    return {"id": entry.id, "outcome": outcome}


def _eval(args: Args) -> int:
    """Score the notes against labelled prompts, with the judge or without."""
    text = file_text(args.cases, _MAX_CASES_BYTES)
    try:
        cases = parse_cases(text)
    except UserError as error:
        raise UserError(f"{args.cases}: {error}") from None
    workspace = open_workspace()
    if args.store:
        if not os.path.isdir(args.store):
            raise UserError(f"{args.store} is not a folder")
        workspace.use_only(Store("other", os.path.realpath(args.store)))
    unknown = unknown_labels(cases, workspace)
    if unknown:
        tell(f"{counted(len(unknown), 'relevant id')} in the cases, such as {unknown[0]}, match no note")
    with ModelRun(args) as run:
        judge: Judge | None = None
        if workspace.config["retrieval.judge.enabled"] if args.judge is None else args.judge:
            judge = judge_with(run.meter.metered(api_model(workspace.config)), workspace.config)
            run.plan(len(cases), "at most")
        results = [run_case(case, workspace, judge) for case in cases]
    summary = {**summarise(results), "judge": judge is not None, "usage": run.meter.usage()}
    emit(args.json, summary, _eval_lines(summary, args.misses))
    failures = [result.judge_failure for result in results if result.judge_failure]
    if failures:
        tell(f"the judge failed on {counted(len(failures), 'case')}, where BM25 answered. The last: {failures[-1]}")
    return int(bool(failures) and len(failures) == run.meter.calls)


def _eval_lines(summary: dict[str, Any], with_misses: bool) -> list[str]:
    meanings = {
        "hit": "of prompts that need a note got a relevant one",
        "silence": "of prompts that need none got no wrong one",
        "precision": "of the notes injected were relevant",
        "pool": "of prompts that need a note had one among the judge's candidates",
    }
    rows = [(name, summary[name], meaning) for name, meaning in meanings.items()]
    rows += [(f"kind {kind}", share, "passed") for kind, share in summary["kinds"].items()]
    lines = [f"{counted(summary['cases'], 'case')}, judge {'on' if summary['judge'] else 'off'}"]
    lines += table(("measure", "share", ""), rows)
    if with_misses:
        misses = [
            (m["id"], ", ".join(m["wanted"]) or None, ", ".join(m["injected"]) or None) for m in summary["misses"]
        ]
        lines += ["", *table(("missed", "wanted", "got"), misses)]
    return lines


def _replay(args: Args) -> None:
    """Show what would have been recalled at each prompt of past conversations. No judge, and nothing changes."""
    workspace = open_workspace(in_memory=True)
    data, lines = [], []
    for path in choose_transcripts(workspace.project, args.transcripts, args.last):
        lines.append(path)
        for trace in (each.as_json() for each in replay(path, workspace)):
            data.append({"transcript": path, **trace})
            lines += [f"  > {one_line(trace['prompt'], 100)}", f"      {', '.join(trace['injected']) or '(nothing)'}"]
    recalls = sum(bool(trace["injected"]) for trace in data)
    emit(args.json, data, [*lines, "", f"{recalls:,} of {counted(len(data), 'prompt')} would have got a note."])


def _report(args: Args) -> None:
    """Write one HTML page on recalls, latency, the judge, and notes awaiting review."""
    facts = gather_facts(open_workspace())
    make_private_folder(state_path())
    path = os.path.abspath(args.output or state_path("report.html"))
    write_atomically(path, render_page(facts), private=True)
    emit(args.json, {"path": path, "facts": facts}, [f"Wrote {path}"])
