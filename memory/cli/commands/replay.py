"""memory replay"""

from __future__ import annotations

from argparse import ArgumentParser

from memory.cli.arguments import Args, open_library, positive
from memory.cli.output import counted, emit
from memory.client.past_conversations import choose_transcripts
from memory.measure.replay import replay
from memory.text.clipping import one_line


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("transcripts", nargs="*", metavar="TRANSCRIPT", help="default: this project's newest")
    parser.add_argument("--last", type=positive, default=5, metavar="N", help="how many (default: %(default)s)")


def run(args: Args) -> None:
    """Show what would have been recalled at each prompt of past conversations. No judge, and nothing changes."""
    library = open_library(in_memory=True)
    data, lines = [], []
    for path in choose_transcripts(library.project, args.transcripts, args.last):
        lines.append(path)
        for trace in (each.as_json() for each in replay(path, library)):
            data.append({"transcript": path, **trace})
            lines += [f"  > {one_line(trace['prompt'], 100)}", f"      {', '.join(trace['injected']) or '(nothing)'}"]
    recalls = sum(bool(trace["injected"]) for trace in data)
    emit(args.json, data, [*lines, "", f"{recalls:,} of {counted(len(data), 'prompt')} would have got a note."])
