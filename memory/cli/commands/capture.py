"""memory capture"""

from __future__ import annotations

from argparse import ArgumentParser

from memory.claude.past_conversations import choose_transcripts
from memory.cli.arguments import Args, open_stores, positive
from memory.cli.model_run import ModelRun, add_model_options
from memory.cli.output import emit, tell
from memory.curate.capture import Capturer, Outcome
from memory.judge import ModelError
from memory.system.atomic import exclusively


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("transcripts", nargs="*", metavar="TRANSCRIPT", help="default: this project's newest")
    parser.add_argument("--last", type=positive, default=1, metavar="N", help="conversations (default: %(default)s)")
    add_model_options(parser)


def run(args: Args) -> int:
    """Draft notes from a conversation.

    It keeps those that a judge finds true to it, and resumes where it stopped.
    """
    library = open_stores()
    paths = choose_transcripts(library.project, args.transcripts, args.last)
    outcomes: list[Outcome] = []
    failure = ""
    with exclusively("capture", wait=5), ModelRun(args) as run:
        capturer = Capturer(library, run.connect(args.model))
        unread = capturer.unread(paths if args.transcripts else [*paths, *library.unfinished_captures()])
        calls = sum(map(len, unread.values())) + len(capturer.unjudged())
        run.plan(calls, "and one or more for each draft", resumable=True)
        try:
            outcomes.extend(capturer.run(unread))
        except ModelError as error:
            failure = str(error)
            tell(f"stopped, and will go on from there next time: {failure}")
    lines = [f"{each.result}: {each.description}\n    {each.id and each.id + ': '}{each.reason}" for each in outcomes]
    if any(each.result == "pending" for each in outcomes):
        lines.append("Pending notes wait for `memory review`.")
    data = {"notes": outcomes, "failure": failure or None, "usage": run.meter.usage()}
    emit(args.json, data, lines if lines or failure else ["Nothing new was worth a note."])
    return int(bool(failure))
