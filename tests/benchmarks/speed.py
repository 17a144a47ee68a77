"""Time the whole hook process, judge off, against the floor: starting Python and importing json and sqlite3.

The notes and prompts are made of invented words, drawn with a fixed seed and with the skew of natural text.
The hook and the floor take turns, so that a busy machine slows both. Needs a POSIX system.
"""

import argparse
import itertools
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FLOOR = [sys.executable, "-I", "-S", "-c", "import json, sqlite3"]
# A child's peak memory starts from its parent's size, so a small parent measures it, and prints it last.
WATCH = "import os, sys; print('', os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"
WATCHER = [sys.executable, "-I", "-S", "-c", WATCH]
TOOL_RESULT = {"type": "user", "message": {"content": [{"type": "tool_result", "content": "x" * 50_000}]}}


class Writer:
    def __init__(self):
        self.random = random.Random(1)
        syllables = [first + vowel for first in "bcdfgklmnprstvz" for vowel in "aeiou"]
        self.words = ["".join(self.random.choices(syllables, k=self.random.randint(2, 4))) for _ in range(30_000)]
        # The hundred commonest words of real text are mostly stop words.
        self.weights = list(itertools.accumulate(1 / (rank + 100) for rank in range(len(self.words))))

    def text(self, length):
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=length))


def run(argv, project, home, stdin=b"", root=ROOT):
    """Seconds, and stdout."""
    env = {"HOME": str(home), "PYTHONPATH": str(root)}
    started = time.perf_counter()
    output = subprocess.run(argv, cwd=project, env=env, input=stdin, stdout=subprocess.PIPE, check=True).stdout
    return time.perf_counter() - started, output


def line(record):
    return json.dumps(record, separators=(",", ":")) + "\n"


def split_off_peak(watched_output):
    """What a process under WATCHER printed, and its peak memory in megabytes."""
    output, _, peak = watched_output.rpartition(b" ")
    return output, int(peak) / (1e6 if sys.platform == "darwin" else 1e3)


class Plugin:
    """One copy of the plugin, with a home of its own, in a project whose notes are written."""

    def __init__(self, root, project):
        self.root, self.project, self.home = root, project, Path(tempfile.mkdtemp(dir=project.parent))
        self.hooks = json.loads((root / "hooks.json").read_text())["hooks"]
        self.reindex_seconds = self.reindex()

    def reindex(self):
        return run([sys.executable, "-m", "memory", "reindex"], self.project, self.home, root=self.root)[0]

    def fire(self, name, under=(), **fields):
        """A result of `run` for each hook that the event starts."""
        place = {"session_id": "s", "cwd": str(self.project), "transcript_path": str(self.project / "talk.jsonl")}
        event, results = json.dumps({**place, "hook_event_name": name, **fields}).encode(), []
        for group in self.hooks[name]:
            if "matcher" not in group or re.search(group["matcher"], fields["tool_name"]):
                args = (arg.replace("${CLAUDE_PLUGIN_ROOT}", str(self.root)) for arg in group["hooks"][0]["args"])
                results.append(run([*under, sys.executable, *args], self.project, self.home, event, self.root))
        return results

    def peak_megabytes(self, prompt):
        [(_, output)] = self.fire("UserPromptSubmit", WATCHER, prompt=prompt)
        return split_off_peak(output)[1]

    def floor(self):
        return run(FLOOR, self.project, self.home)[0]


def write_notes(project, writer, count):
    (project / ".memory").mkdir(parents=True)
    for number in range(count - 1):
        text = f"---\ndescription: {writer.text(12)}\n---\n{writer.text(150)}\n"
        (project / f".memory/note-{number}.md").write_text(text)
    (project / ".memory/rule.md").write_text("---\nfiles: db/*.sql\nbefore: make schema\n---\nEdit the model.\n")
    # A file that has only just been written is read again on every event.
    time.sleep(0.1)


def measure_prompts(project, writer, size, args):
    plugin, other = Plugin(ROOT, project), args.against and Plugin(args.against.resolve(), project)

    def add_turn(records):
        with (project / "talk.jsonl").open("a") as file:
            file.write(line({"type": "user", "message": {"content": writer.text(15)}}))
            file.writelines(itertools.repeat(line(TOOL_RESULT), records))
            file.write(line({"type": "assistant", "message": {"content": writer.text(60)}}))

    def next_prompt(number):
        """One in four is about a note, and takes the longer path that injects it."""
        wanted = (project / f".memory/note-{writer.random.randrange(size - 1)}.md").read_text().split()[2:8]
        return writer.text(8) if number % 4 else " ".join(wanted)

    add_turn(args.transcript_mb * 20)
    hooks, floors, others = [], [], []
    for number in range(args.prompts):
        add_turn(4)
        prompt = next_prompt(number)
        hooks += plugin.fire("UserPromptSubmit", prompt=prompt)
        floors.append(plugin.floor())
        others += other.fire("UserPromptSubmit", prompt=prompt) if other else []
    if not any(b"<memory " in output for _, output in hooks):
        sys.exit("the hook recalled nothing, so its times mean nothing")
    times = [seconds for seconds, _ in hooks]
    figures = {
        "over floor": statistics.median(hook / floor for hook, floor in zip(times, floors)),
        "median ms": statistics.median(times) * 1000,
        "p95 ms": statistics.quantiles(times, n=20)[-1] * 1000,
        "floor ms": statistics.median(floors) * 1000,
        "peak MB": max(plugin.peak_megabytes(next_prompt(number)) for number in range(20)),
        "reindex s": plugin.reindex_seconds,
    }
    if other:
        figures["over the other"] = statistics.median(ours / theirs[0] for ours, theirs in zip(times, others))
        reindexes = [(plugin.reindex(), other.reindex()) for _ in range(3)]
        figures["reindex over the other"] = statistics.median(ours / theirs for ours, theirs in reindexes)
    return figures


def measure_rounds(project, writer, size, args):
    """For tool rounds that no note is about: all their hooks together, over the floor."""
    plugin = Plugin(ROOT, project)

    def play(tool, given, output):
        call = {"tool_name": tool, "tool_input": given}
        batch = [{**call, "tool_response": output}]
        return plugin.fire("PreToolUse", **call) + plugin.fire("PostToolBatch", tool_calls=batch)

    if not any(b"<memory " in output for _, output in play("Read", {"file_path": "db/a.sql"}, "1\tselect 1")):
        sys.exit("a file did not bring its note, so the times mean nothing")
    rounds = {
        "read": ("Read", {"file_path": "src/tax_table.py"}, "1\tx = 1"),
        "command": ("Bash", {"command": "ls -l src"}, "tax_table.py"),
        "edit": ("Edit", {"file_path": "src/tax_table.py", "old_string": "1", "new_string": "2"}, "Updated."),
        "failure": ("Bash", {"command": "make"}, f"Exit code 1\nError: {writer.text(8)}"),
    }

    def over_floor(call):
        return sum(seconds for seconds, _ in play(*call)) / plugin.floor()

    return {name: statistics.median(over_floor(call) for _ in range(args.prompts)) for name, call in rounds.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 10_000], help="notes in the store")
    parser.add_argument("--transcript-mb", type=int, default=0)
    parser.add_argument("--prompts", type=int, default=200, help="or rounds of each kind")
    parser.add_argument("--rounds", action="store_true", help="time tool rounds, not prompts")
    parser.add_argument("--against", type=Path, metavar="CLONE", help="also time this copy, on the same prompts")
    args = parser.parse_args()
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as folder:
            project, writer = Path(folder).resolve() / "project", Writer()
            write_notes(project, writer, size)
            figures = (measure_rounds if args.rounds else measure_prompts)(project, writer, size, args)
        print(f"{size:>7,} notes: " + ", ".join(f"{name} {value:.2f}" for name, value in figures.items()))
