"""Replay real sessions against their notes: how many known mistakes had their note in time, and at what cost.

The data is not ours to ship. docs/contributing.md has the layout of its folder.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from memory.claude.events import parse_event
from memory.claude.transcript import Turn
from memory.notes.note import stem_of
from memory.notes.write import with_fields
from memory.recall.hook import recall
from memory.recall.result import FULL
from memory.recall.session import Session
from tests.benchmarks.quality import library_of, rows_of

# Such a mistake shows only in a command's output, so a note that comes with the output is in time.
VISIBLE_AFTERWARDS = ("failure", "output")


def library_with_triggers(store):
    library = library_of(store)
    fields = json.loads((store / "triggers.json").read_text("utf-8"))
    for path in Path(library.project.root, ".memory").glob("*.md"):
        path.write_text(with_fields(path.read_text("utf-8"), fields.get(path.stem, {})), "utf-8")
    return library


def replay(steps, library):
    """For each step by its number, the results of its events. A blocked call is retried once, unchanged."""
    session, results = Session(), defaultdict(list)

    def fire(number, name, **fields):
        event = parse_event({"hook_event_name": name, "cwd": library.project.root, **fields})
        results[number].append(recall(event, library, session))
        return results[number][-1]

    fire(-1, "SessionStart")
    for step in steps:
        number = step["n"]
        if "tool" in step:
            call = {"tool_name": step["tool"], "tool_input": step["input"]}
            if fire(number, "PreToolUse", **call).blocks:
                fire(number, "PostToolBatch", tool_calls=[{**call, "tool_response": "PreToolUse: blocked"}])
                fire(number, "PreToolUse", **call)
            has_code = not step["failed"] or step["output"].startswith("Exit code")
            output = step["output"] if has_code else f"Exit code 1\n{step['output']}"
            fire(number, "PostToolBatch", tool_calls=[{**call, "tool_response": output}])
        elif "prompt" in step:
            fire(number, "UserPromptSubmit", prompt=step["prompt"])
            session.turns.append(Turn("user", step["prompt"]))
        elif "say" in step:
            session.turns.append(Turn("assistant", step["say"]))
        else:
            fire(number, "SessionStart", source="compact")
    return results


def was_in_time(mistake, results):
    timely = (
        result
        for number, own in results.items()
        for result in own
        if number < mistake["n"] or result.blocks or mistake["signal"] in VISIBLE_AFTERWARDS
    )
    return any(stem_of(note.path) in mistake["notes"] for result in timely for note in result.notes(FULL))


def measure(data, make_library):
    """The mistakes come with a window of the steps before them. The costs are counted in whole sessions."""
    counts = dict.fromkeys(("mistakes", "in time", "calls", "blocks", "other injections"), 0)
    for path in sorted(data.glob("typed/*/incidents.jsonl")):
        library, sessions = make_library(path.parent), defaultdict(list)
        for step in rows_of(path.with_name("sessions.jsonl")):
            sessions[step["session"]].append(step)
        for mistake in rows_of(path):
            counts["mistakes"] += 1
            counts["in time"] += was_in_time(mistake, replay(sessions[mistake["window"]], library))
        for steps in (steps for name, steps in sessions.items() if not name.startswith("window-")):
            results = [result for own in replay(steps, library).values() for result in own]
            counts["calls"] += sum("tool" in step for step in steps)
            counts["blocks"] += sum(bool(result.blocks) for result in results)
            counts["other injections"] += sum(bool(result.text and not result.blocks) for result in results)
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["CLAUDE_CONFIG_DIR"]:
        for label, make_library in (("as saved", library_of), ("with triggers", library_with_triggers)):
            print(
                f"{label:14}", ", ".join(f"{name} {count}" for name, count in measure(args.data, make_library).items())
            )
