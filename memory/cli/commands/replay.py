"""memory replay"""

from __future__ import annotations

from argparse import ArgumentParser
from collections import Counter
from typing import Any

from memory.claude.past_conversations import choose_transcripts
from memory.cli.arguments import Args, open_library, positive
from memory.cli.output import emit
from memory.measure.replay import replay
from memory.recall.explanation import result_of, summary
from memory.text.strings import counted, one_line


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("transcripts", nargs="*", metavar="TRANSCRIPT", help="default: this project's newest")
    parser.add_argument("--last", type=positive, default=5, metavar="N", help="conversations (default: %(default)s)")


def run(args: Args) -> None:
    """Show what today's notes would have given in past conversations.

    It calls no model, and changes nothing.
    """
    library = open_library(in_memory=True)
    prompts: list[dict[str, Any]] = []
    lines = []
    for path in choose_transcripts(library.project, args.transcripts, args.last):
        lines.append(path)
        # Each prompt's record holds the moments that follow it. The first also holds those of the start.
        moments: list[dict[str, Any]] = []
        for trace in (each.as_json() for each in replay(path, library)):
            if trace["moment"] == "prompt":
                moments = [] if prompts and prompts[-1]["moments"] is moments else moments
                prompts.append({"transcript": path, **trace, "moments": moments})
                lines.append(f"  > {one_line(trace['prompt'], 100)}")
                if _kind_of_result(trace):
                    lines.append(f"      {result_of(trace)}")
            else:
                moments.append(trace)
                lines.append(f"      {summary(trace)}")
    emit(args.json, prompts, [*lines, "", _totals(prompts)])


def _kind_of_result(trace: dict[str, Any]) -> str:
    return next((key for key in ("injected", "hinted", "already_given") if trace[key]), "")


def _totals(prompts: list[dict[str, Any]]) -> str:
    results = Counter(map(_kind_of_result, prompts))
    parts = [f"{results['injected']:,} of {counted(len(prompts), 'prompt')} would have got a note"]
    for kind, wording in (("hinted", "only hints"), ("already_given", "nothing new")):
        parts += [f"{results[kind]:,} {wording}"] if results[kind] else []
    others = sum(bool(each["injected"] or each["hinted"]) for prompt in prompts for each in prompt["moments"])
    also = f" Notes or hints would have come at {counted(others, 'other moment')}." if others else ""
    return f"{', '.join(parts)}.{also}"
