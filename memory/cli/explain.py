"""`why` and `replay`: what the hook did, or would do."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

from memory.claude.events import Event, parse_event
from memory.claude.sessions import choose_transcripts
from memory.claude.transcript import Turn, blocks_in, is_compaction, joined, live_records_from, turn_in
from memory.cli.common import Args, Commands, add_command, emit, open_library, positive, tell, typed_text
from memory.errors import UserError
from memory.library import Library
from memory.llm.connect import connect
from memory.recall.explain import explain, full_trace, result_of, summary, typed_words, with_terms
from memory.recall.history import History
from memory.recall.hook import recall, try_prompt
from memory.recall.relevance import judge_with
from memory.recall.search import query_for_prompt
from memory.recall.session import Session
from memory.text.strings import counted, one_line

_DEEPEST_RANK_SOUGHT = 1000
_TURNS_KEPT = 20


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "why", _why)
    parser.add_argument("prompt", nargs="*", help="try this prompt now (- for standard input)")
    parser.add_argument("--session", default="", metavar="ID", help="the last two prompts of this session")
    parser.add_argument("--note", metavar="ID", help="also say what became of this note")
    parser.add_argument("--judge", action="store_true", help="with a prompt: ask the relevance judge too")

    parser = add_command(commands, "replay", _replay)
    parser.add_argument("transcripts", nargs="*", metavar="TRANSCRIPT", help="default: this project's newest")
    parser.add_argument("--last", type=positive, default=5, metavar="N", help="sessions (default: %(default)s)")


def _why(args: Args) -> None:
    """Explain what was recalled for the last prompt, and since.

    Give it a prompt to see what that would get now.
    """
    library = open_library()
    config = library.config
    if args.prompt:
        # The `why` skill approves `why --session` with any arguments, so that form calls no model.
        judge = judge_with(connect(config), config) if args.judge and not args.session else None
        text = typed_text(args.prompt)
        trace = full_trace(parse_event({"prompt": text}), try_prompt(text, library, judge=judge))
        lines = explain(trace)
        if config["retrieval.judge.enabled"] and not judge:
            tell("this is BM25 alone. In Claude Code the judge decides; --judge asks it here, with an API key")
    else:
        # When Claude runs the `why` skill, the last prompt may be the user's question about the one before.
        turns = _last_turns(library, args.session, 2 if args.session else 1)
        trace, lines = turns[-1], [line for turn in turns for line in _turn_lines(turn)]
    if not config["retrieval.enabled"]:
        tell(f"recall is switched off by {config.sources['retrieval.enabled']}, so the hook does nothing")
    if args.note:
        trace["note"] = _outcome_of(args.note, trace, library)
        lines.append("{id}: {outcome}".format(**trace["note"]))
    emit(args.json, trace, lines)


def _last_turns(library: Library, session: str, count: int) -> list[dict[str, Any]]:
    turns = []
    for first, *later in History(library.project).last_turns(count, session):
        # Search terms are not stored, so they are worked out again from the prompt.
        if first["moment"] == "prompt" and not first["terms"]:
            first = with_terms(first, try_prompt(first["prompt"], library), first["prompt"])
        turns.append({**first, "moments": later})
    if not turns:
        where = "session" if session else "project"
        raise UserError(f"no prompt has been traced in this {where} yet; send one, or try `memory why PROMPT`")
    return turns


def _turn_lines(turn: dict[str, Any]) -> list[str]:
    lines = [time.strftime("at: %Y-%m-%d %H:%M:%S", time.localtime(turn["at"])), *explain(turn)]
    later = [f"  {summary(event)}" for event in turn["moments"]]
    return [*lines, "since then:", *later] if later else lines


def _outcome_of(name: str, trace: dict[str, Any], library: Library) -> dict[str, str]:
    note = library.find(name)
    events = sorted((trace, *trace.get("moments", ())), key=lambda event: note.id not in event["injected"])
    outcomes = [found["outcome"] for event in events for found in event["candidates"] if found["key"] == note.key]
    if outcomes:
        outcome = outcomes[0]
    elif note.hidden:
        outcome = f"hidden, as {note.hidden}"
    elif trace["judge"] and note.id in trace["judge"]["shown"] and trace["judge"]["kept"] is not None:
        outcome = "not kept by the judge"
    else:
        _, found = library.search(query_for_prompt(trace["prompt"], []), _DEEPEST_RANK_SOUGHT)
        words = " ".join(typed_words(next((match.terms for other, match in found if other.key == note.key), []), trace))
        outcome = f"ranked below the candidates, with only: {words}" if words else "it shares no word with the prompt"
        outcome += f". To have it found, run `memory edit {note.id} --cue TEXT`"
    return {"id": note.id, "outcome": outcome}


def _replay(args: Args) -> None:
    """Show what today's notes would have done in past sessions.

    It calls no model, and changes nothing.
    """
    library = open_library(in_memory=True)
    prompts: list[dict[str, Any]] = []
    lines = []
    for path in choose_transcripts(library.project, args.transcripts, args.last):
        lines.append(path)
        # Each prompt's record holds the events that follow it. The first also holds those of the start.
        later: list[dict[str, Any]] = []
        for trace in _replayed(path, library):
            if trace["moment"] == "prompt":
                later = [] if prompts and prompts[-1]["moments"] is later else later
                prompts.append({"transcript": path, **trace, "moments": later})
                lines.append(f"  > {one_line(trace['prompt'], 100)}")
                lines += [f"      {result_of(trace)}"] if _kind_of_result(trace) else []
            elif trace["injected"] or trace["hinted"] or (trace["already_given"] and trace["moment"] == "failure"):
                later.append(trace)
                lines.append(f"      {summary(trace)}")
    emit(args.json, prompts, [*lines, "", _totals(prompts)])


def _replayed(path: str, library: Library) -> Iterator[dict[str, Any]]:
    session = Session()
    for event in _events_and_turns(path, library.project.folder):
        if isinstance(event, Event):
            yield full_trace(event, recall(event, library, session))
        else:
            is_continued = session.turns and event.role == session.turns[-1].role == "assistant"
            turn = joined(session.turns.pop(), event) if is_continued else event
            session.turns = [*session.turns, turn][-_TURNS_KEPT:]


def _events_and_turns(path: str, folder: str) -> Iterator[Event | Turn]:
    """The events that a past session would have sent to the hook. A prompt comes as an event, and then as a turn."""
    calls: dict[str, dict[str, Any]] = {}
    yield parse_event({"hook_event_name": "SessionStart"})
    for record, _ in live_records_from(path):
        place, turn = {"cwd": record.get("cwd") or folder}, turn_in(record)
        if is_compaction(record):
            yield parse_event({"hook_event_name": "SessionStart", "source": "compact"})
        if turn and turn.role == "user":
            yield parse_event({**place, "prompt": turn.text})
        if turn:
            yield turn
        for use in blocks_in(record, "tool_use"):
            call = {"tool_use_id": use.get("id"), "tool_name": use.get("name"), "tool_input": use.get("input")}
            calls[str(use.get("id"))] = call
            yield parse_event({**place, "hook_event_name": "PreToolUse", **call})
        for result in blocks_in(record, "tool_result"):
            call = {**calls.pop(str(result.get("tool_use_id")), {}), "tool_response": result.get("content")}
            yield parse_event({**place, "hook_event_name": "PostToolBatch", "tool_calls": [call]})


def _kind_of_result(trace: dict[str, Any]) -> str:
    return next((key for key in ("injected", "hinted", "already_given") if trace[key]), "")


def _totals(prompts: list[dict[str, Any]]) -> str:
    results = Counter(map(_kind_of_result, prompts))
    parts = [f"{results['injected']:,} of {counted(len(prompts), 'prompt')} would have got a note"]
    for kind, wording in (("hinted", "only hints"), ("already_given", "nothing new")):
        parts += [f"{results[kind]:,} {wording}"] if results[kind] else []
    others = sum(bool(event["injected"] or event["hinted"]) for prompt in prompts for event in prompt["moments"])
    also = f" Notes or hints would have come at {counted(others, 'other event')}." if others else ""
    return f"{', '.join(parts)}.{also}"
