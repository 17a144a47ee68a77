"""Time `memory dedupe --no-model` by processor time, and count the planted copies that it finds. Needs a POSIX system.

The notes are made of invented words, drawn with a fixed seed. As in a real store, they have whole sentences in common.
"""

import argparse
import json
import resource
import sys
import tempfile
from pathlib import Path

from speed import ROOT, WATCHER, Writer, run, split_off_peak

SENTENCES_IN_A_NOTE = 10
# Few enough that in a large store no sentence is rare, which is the hard case.
SENTENCES = 3000
NOTES_PER_COPY = 100


def write_notes(store, count):
    """Returns the names of each planted copy and its original. A copy differs in two sentences of its body."""
    writer, planted = Writer(), []
    sentences = [writer.text(writer.random.randint(6, 18)) + "." for _ in range(SENTENCES)]
    earlier = []
    store.mkdir(parents=True)
    for number in range(count):
        chosen = writer.random.choices(sentences, k=1 + SENTENCES_IN_A_NOTE)
        if number % NOTES_PER_COPY == 1:
            changed = writer.random.sample(range(1, len(chosen)), 2)
            chosen = [chosen[place] if place in changed else sentence for place, sentence in enumerate(earlier)]
            planted.append({f"note-{number - 1}", f"note-{number}"})
        description, *body = earlier = chosen
        (store / f"note-{number}.md").write_text(f"---\ndescription: {description}\n---\n{' '.join(body)}\n")
    return planted


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(root, project, planted):
    """With the index already built."""
    home, memory = Path(tempfile.mkdtemp(dir=project.parent)), [sys.executable, "-m", "memory"]
    run([*memory, "reindex"], project, home, root=root)
    started = processor_seconds()
    _, watched = run([*WATCHER, *memory, "dedupe", "--no-model", "--json"], project, home, root=root)
    seconds = processor_seconds() - started
    output, megabytes = split_off_peak(watched)
    groups = [set(group["ids"]) for group in json.loads(output)["groups"]]
    found = sum(any(pair <= group for group in groups) for pair in planted)
    return f"{seconds:.2f} s, {megabytes:.0f} MB, {found} of {len(planted)} copies found in {len(groups)} groups"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[2000, 20_000], help="numbers of notes")
    parser.add_argument("--against", type=Path, metavar="FOLDER", help="another copy, timed at the first size")
    args = parser.parse_args()
    for count in args.sizes:
        with tempfile.TemporaryDirectory() as folder:
            project = Path(folder).resolve() / "project"
            planted = write_notes(project / ".memory", count)
            print(f"{count:,} notes: {measure(ROOT, project, planted)}", flush=True)
            if args.against and count == args.sizes[0]:
                print(f"  {args.against}: {measure(args.against.resolve(), project, planted)}", flush=True)


if __name__ == "__main__":
    main()
