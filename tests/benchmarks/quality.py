"""Recall with no model on labelled data: what `memory eval` gives for each store, and for each set of stores together.

The data is not ours to ship. docs/contributing.md has the layout of its folder.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from memory.claude.events import parse_event
from memory.cli.eval import Case, Result, parse_cases, run_case, summarise
from memory.library import Library
from memory.notes.note import stem_of
from memory.recall.hook import recall, try_prompt
from memory.recall.result import FULL, HINT
from memory.recall.session import Session

MEASURES = ("cases", "reach", "hit", "silence", "precision", "wrong_hints", "pool", "characters")


def rows_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def library_of(store):
    """A new project whose own store has these notes."""
    project = Path(tempfile.mkdtemp(dir=os.environ["CLAUDE_CONFIG_DIR"]))
    shutil.copytree(store / "memories", project / ".memory", copy_function=shutil.copyfile)
    (project / ".memory").chmod(0o700)
    return Library(str(project))


def without_pool(case, library):
    """As `run_case`, in a fraction of the time."""
    result = try_prompt(case.prompt, library, case.history)
    injected, hinted = ([stem_of(note.path) for note in result.notes(outcome)] for outcome in (FULL, HINT))
    return Result(case, injected, [], "", hinted, len(result.text))


def on_prompts(library, rows, with_pool):
    cases = parse_cases("\n".join(map(json.dumps, rows)))
    return [run_case(case, library, None) if with_pool else without_pool(case, library) for case in cases]


def typed(store, with_pool):
    prompts = {row["id"]: row for row in rows_of(store / "prompts.jsonl")}
    rows = [{**prompts[row["id"]], **row} for row in rows_of(store / "labels.jsonl")]
    return on_prompts(library_of(store), rows, with_pool)


def written(store, with_pool):
    return on_prompts(library_of(store), rows_of(store / "cases.jsonl"), with_pool)


def with_cues(store, with_pool):
    library, cues = library_of(store), json.loads((store / "cues.json").read_text("utf-8"))
    library.annotate_all([(note, {"cues": cues[note.id]}) for note in library.live() if note.id in cues])
    return on_prompts(library, rows_of(store / "cases.jsonl"), with_pool)


def failures(store, _with_pool):
    library, results = library_of(store), []
    for row in (row for row in rows_of(store / "events.jsonl") if row["failed"]):
        call = {"tool_name": row["tool"], "tool_input": row["input"], "tool_response": row["output"]}
        event = parse_event({"hook_event_name": "PostToolBatch", "cwd": library.project.root, "tool_calls": [call]})
        result = recall(event, library, Session())
        case = Case(row["id"], "", "", [], set(row["relevant"]), set(row["acceptable"]))
        results.append(Result(case, [note.id for note in result.notes(FULL)], [], "", [], len(result.text)))
    return results


# Each set's labels, and what runs one store of it.
SETS = {
    "typed": ("typed/*/labels.jsonl", typed),
    "written": ("stores/*/cases.jsonl", written),
    "with cues": ("stores/*/cues.json", with_cues),
    "failures": ("stores/*/events.jsonl", failures),
}


def measure(data, name, *, with_pool):
    """The summary for each store, and under "all" for all of them."""
    pattern, run = SETS[name]
    results = {labels.parent.name: run(labels.parent, with_pool) for labels in sorted(data.glob(pattern))}
    results["all"] = [result for own in results.values() for result in own]
    return {store: summarise(own) for store, own in results.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["CLAUDE_CONFIG_DIR"]:
        for name in SETS:
            for store, summary in measure(args.data, name, with_pool=True).items():
                print(f"{name:10} {store:12}", ", ".join(f"{key} {summary[key]}" for key in MEASURES))
            for kind, share in summary["kinds"].items():
                print(f"{name:10} kind {kind}: {share}")
