"""Time the whole hook process, judge off, against the floor: starting Python and importing json and sqlite3.

The notes and prompts are made of invented words, drawn with a fixed seed and with the skew of natural text.
The hook and the floor take turns, so that a busy machine slows both. Needs a POSIX system.
"""

import argparse
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FLOOR = [sys.executable, "-I", "-S", "-c", "import json, sqlite3"]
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


def run(argv, home, stdin=b""):
    """Seconds, peak memory in MB, and stdout."""
    env = {"HOME": str(home), "PYTHONPATH": str(ROOT)}
    started = time.perf_counter()
    with subprocess.Popen(argv, cwd=home, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(stdin)
        process.stdin.close()
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"{argv[-1]} failed")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output


def measure(home, note_count, transcript_mb, prompt_count):
    writer, store, transcript = Writer(), home / ".memory", home / "transcript.jsonl"
    store.mkdir()
    for number in range(note_count):
        (store / f"note-{number}.md").write_text(f"---\ndescription: {writer.text(12)}\n---\n{writer.text(150)}\n")
    [hook] = json.loads((ROOT / "hooks.json").read_text())["hooks"]["UserPromptSubmit"][0]["hooks"]
    argv = [sys.executable, *(arg.replace("${CLAUDE_PLUGIN_ROOT}", str(ROOT)) for arg in hook["args"])]
    reindex, _, _ = run([sys.executable, "-m", "memory", "reindex"], home)

    def add_tool_output(records):
        with transcript.open("a") as file:
            file.writelines(itertools.repeat(json.dumps(TOOL_RESULT) + "\n", records))

    add_tool_output(transcript_mb * 20)
    hooks, floors = [], []
    for number in range(prompt_count):
        add_tool_output(4)
        # One prompt in four is about a note, and takes the longer path that reads and injects it.
        wanted = (store / f"note-{writer.random.randrange(note_count)}.md").read_text().split()[2:8]
        prompt = writer.text(8) if number % 4 else " ".join(wanted)
        event = {"session_id": "s", "cwd": str(home), "transcript_path": str(transcript), "prompt": prompt}
        hooks.append(run(argv, home, json.dumps(event).encode()))
        floors.append(run(FLOOR, home)[0])
    if not any(b"<memory " in output for _, _, output in hooks):
        sys.exit("the hook recalled nothing, so its times mean nothing")
    times = [seconds for seconds, _, _ in hooks]
    return {
        "over floor": statistics.median(hook / floor for hook, floor in zip(times, floors)),
        "median ms": statistics.median(times) * 1000,
        "p95 ms": statistics.quantiles(times, n=20)[-1] * 1000,
        "floor ms": statistics.median(floors) * 1000,
        "peak MB": max(peak for _, peak, _ in hooks),
        "reindex s": reindex,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 10_000], help="notes in the store")
    parser.add_argument("--transcript-mb", type=int, default=0)
    parser.add_argument("--prompts", type=int, default=200)
    args = parser.parse_args()
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as folder:
            figures = measure(Path(folder).resolve(), size, args.transcript_mb, args.prompts)
        print(f"{size:>7,} notes: " + ", ".join(f"{name} {value:.2f}" for name, value in figures.items()))
