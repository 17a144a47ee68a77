"""memory enrich"""

from __future__ import annotations

import math
from argparse import ArgumentParser

from memory.cli.arguments import Args, file_text, open_stores, positive
from memory.cli.model_run import ModelRun, add_model_options
from memory.cli.output import emit, tell
from memory.curate import cues, enriching
from memory.errors import UserError
from memory.judge import ModelError
from memory.library import Library
from memory.system.reading import parse_json
from memory.text.strings import counted


def add_arguments(parser: ArgumentParser) -> None:
    keyless = parser.add_mutually_exclusive_group()
    keyless.add_argument("--list", action="store_true", help="only list the notes that need cues")
    keyless.add_argument("--stdin", action="store_true", help='take cues as JSON: {"id": ["cue", ...]}')
    parser.add_argument("--limit", type=positive, metavar="N", help="at most this many notes")
    add_model_options(parser)


def run(args: Args) -> int:
    """Write cues, so that notes are found from other words.

    It takes the notes that lack them or have changed. Stop it at any time; it resumes.
    """
    library = open_stores()
    if args.stdin:
        return _report_cues(args, library, _take_cues(library))
    needy = cues.needing_cues(library)
    notes = needy[: args.limit]
    if args.list:
        data = [{"id": entry.id, "path": entry.path, "text": enriching.text_for_cues(entry)} for entry in notes]
        lines = [f"{len(needy):,} of the notes need cues." + (f" {enriching.GUIDANCE}" if needy else "")]
        emit(args.json, data, lines + ["\nid: {id}\n{text}".format(**each) for each in data])
        return 0
    outcomes: dict[str, str] = {}
    with ModelRun(args) as run:
        if notes:
            model = run.connect(args.model)
            run.plan(math.ceil(len(notes) / enriching.BATCH_SIZE), f"for {counted(len(notes), 'note')}", resumable=True)
            try:
                for entry, failure in enriching.enrich(library, notes, model):
                    outcomes[entry.id] = failure
            except ModelError as error:
                outcomes[notes[len(outcomes)].id] = f"stopped here: {error}"
    return _report_cues(args, library, outcomes, usage=run.meter.usage())


def _take_cues(library: Library) -> dict[str, str]:
    text = file_text("-")
    try:
        given = parse_json(text)
    except UserError as error:
        raise UserError(f"standard input: {error}") from None
    # Claude Code asks for approval of any command with a quote inside braces, so it may send pairs.
    if isinstance(given, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in given):
        given = {str(name): lines for name, lines in given}
    if not isinstance(given, dict):
        raise UserError('the cues must be JSON like {"id": ["cue", ...]} or [["id", ["cue", ...]]]')
    return cues.save_cues(library, given)


def _report_cues(args: Args, library: Library, outcomes: dict[str, str], **more: object) -> int:
    failed = {name: failure for name, failure in outcomes.items() if failure}
    for cause in dict.fromkeys(failed.values()):
        first, *others = (name for name in failed if failed[name] == cause)
        tell(f"{first} and {counted(len(others), 'other note')}: {cause}" if others else f"{first}: {cause}")
    enriched, remaining = [name for name in outcomes if name not in failed], len(cues.needing_cues(library))
    line = f"Saved cues for {counted(len(enriched), 'note')}; {remaining:,} still need{'s' * (remaining == 1)} them."
    emit(args.json, {"enriched": enriched, "failed": failed, "remaining": remaining, **more}, [line])
    return int(bool(failed))
