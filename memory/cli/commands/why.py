"""memory why"""

from __future__ import annotations

import time
from argparse import ArgumentParser
from typing import Any

from memory.cli.arguments import Args, open_library, typed_text
from memory.cli.output import emit, tell
from memory.errors import UserError
from memory.index.query import Query
from memory.library import Library
from memory.llm.connecting import connect
from memory.measure.trial import try_prompt
from memory.notes.reasons import INJECTED
from memory.recall.context import Context
from memory.recall.explanation import explain, summary, typed_words
from memory.recall.history import History
from memory.recall.judging import judge_with

_DEEPEST_RANK_SOUGHT = 1000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("prompt", nargs="*", help="try this prompt now (- for standard input)")
    parser.add_argument("--session", default="", metavar="ID", help="the last prompt of this conversation")
    parser.add_argument("--note", metavar="ID", help="also say what became of this note")
    parser.add_argument("--judge", action="store_true", help="with a prompt: call the judge too")


def run(args: Args) -> None:
    """Explain what was recalled for the last prompt, and since.

    Give it a prompt to see what that would get now.
    """
    library = open_library()
    if args.prompt:
        # The `why` skill approves `why --session` with any arguments, so that form calls no model.
        judge = judge_with(connect(library.config), library.config) if args.judge and not args.session else None
        trace = try_prompt(typed_text(args.prompt), library, Context(), judge).as_json()
        lines = explain(trace)
        if library.config["retrieval.judge.enabled"] and not judge:
            tell("this is search alone. In Claude Code the judge decides; --judge asks it here, with an API key")
    else:
        traces = History(library.project).last_turn(args.session)
        if not traces:
            where = "conversation" if args.session else "project"
            raise UserError(f"no prompt has been traced in this {where} yet; send one, or try `memory why PROMPT`")
        trace = {**traces[0], "moments": traces[1:]}
        lines = [time.strftime("at: %Y-%m-%d %H:%M:%S", time.localtime(trace["at"])), *explain(trace)]
        if trace["moments"]:
            lines += ["since then:", *(f"  {summary(each)}" for each in trace["moments"])]
    if not library.config["retrieval.enabled"]:
        tell(f"recall is switched off by {library.config.sources['retrieval.enabled']}, so the hook does nothing")
    if args.note:
        trace["note"] = _fate_of(args.note, trace, library)
        lines.append("{id}: {outcome}".format(**trace["note"]))
    emit(args.json, trace, lines)


def _fate_of(name: str, trace: dict[str, Any], library: Library) -> dict[str, str]:
    entry = library.find(name)
    candidates = [each for moment in (trace, *trace.get("moments", ())) for each in moment["candidates"]]
    outcomes = [each["outcome"] for each in candidates if each.get("key", each["path"]) == entry.key]
    outcome = str(INJECTED) if str(INJECTED) in outcomes else "".join(outcomes[:1])
    if not outcome and entry.hidden:
        outcome = f"hidden, as {entry.hidden}"
    if not outcome:
        query = Query(" ".join(trace.get("words", {}).values()))
        query.weights = dict.fromkeys(trace["terms"], 1.0)
        found = library.search(query, _DEEPEST_RANK_SOUGHT)[1]
        shared = next((match.terms for other, match in found if other.key == entry.key), None)
        words = " ".join(typed_words(shared or [], trace))
        outcome = (
            f"ranked below the candidates; it has only: {words}"
            if shared
            else "it shares no search term with the prompt"
        )
        outcome += ". A cue in the words of this prompt would help"
    return {"id": entry.id, "outcome": outcome}
