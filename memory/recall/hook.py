"""The hook: parse the event, match triggers, search, gate or judge, select, and render."""

from __future__ import annotations

import os
import time
from collections import namedtuple

from memory.claude.events import AFTER_TOOLS, BEFORE_TOOL, MISSED_START, PROMPT, START, hook_output, parse_event
from memory.claude.prompts import terminal_text, users_words
from memory.library import PROMPT as AT_A_PROMPT
from memory.library import QUICK, Library
from memory.recall.notices import reason_for_block, screen_messages
from memory.recall.result import FULL, HINT, Choice, Outcome, Question, Result
from memory.recall.search import RECENT_TURNS, gate, query_for_prompt, search
from memory.recall.select import select
from memory.recall.session import (
    BLOCKED,
    DONE,
    EXPLAINED,
    OBEYED,
    TASK_SEARCH,
    Session,
    StoredSession,
    remember_caller,
)
from memory.recall.trace import Stopwatch, record
from memory.state import first_time, session_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from memory.claude.events import Event
    from memory.claude.transcript import Turn
    from memory.notes.note import Note
    from memory.recall.result import Judge
    from memory.recall.session import Seen

# What one search gave: its name in traces, the tool call that it is about, and the judge's verdict if it was asked.
Searched = namedtuple("Searched", "moment call found choices verdict", defaults=[None])
_MOMENTS = {"before": "command", "avoid": "command", "files": "file", "errors": "failure", "pinned": "pinned"}


def handle(payload: dict[str, Any]) -> dict[str, object]:
    started, event = time.perf_counter(), parse_event(payload)
    if not event.kind:
        return {}
    if event.kind == BEFORE_TOOL:
        remember_caller(event)
    library = Library(event.folder, event.launch_folder, QUICK if event.calls else AT_A_PROMPT)
    config = library.config
    if not config["retrieval.enabled"]:
        return hook_output(event, "", "", screen_messages(event, library, None))
    judge = None
    if event.kind == PROMPT and config["retrieval.judge.enabled"]:
        from memory.recall.relevance import hook_judge

        judge = hook_judge(config)

    session = StoredSession(event)
    result = recall(_with_missed_start(event, library), library, session, judge)
    record(event, result, library.project, session, (time.perf_counter() - started) * 1000)
    if event.kind != PROMPT:
        from memory.recall.triggers import update_watch

        update_watch(event, result, library, session)
    if config["debug"]:
        from memory.recall.explain import log

        log(event, result)
    return hook_output(event, result.text, reason_for_block(result), screen_messages(event, library, result))


def recall(event: Event, library: Library, session: Session, judge: Judge | None = None) -> Result:
    """All that decides what Claude gets. `why`, `eval` and `replay` run it too."""
    config, clock = library.config, Stopwatch()
    _advance_blocks(event, session)
    triggered = _match_triggers(event, library)
    if event.kind == PROMPT:
        searches = _search_prompt(event, library, session, judge, clock)
    elif event.kind == AFTER_TOOLS:
        searches = _search_task(library, session) + _search_failure(event, library)
    else:
        searches = []
    choices = triggered + [choice for searched in searches for choice in searched.choices]
    first = searches[0] if searches else Searched("", "", None, [])
    opened = []
    if event.kind == AFTER_TOOLS:
        from memory.recall.opened import opened_notes, remember_opened, request_for_cues

        opened = opened_notes(event, library)
    clock.lap("search")

    def decide(seen: Seen, is_remembered: bool) -> Result:
        if event.source == "compact":
            seen.facts.clear()
        if first.moment == "subagent":
            seen.set(TASK_SEARCH, DONE)
        followed = remember_opened(opened, seen) if opened else 0
        request = request_for_cues(opened, seen) if opened and config["curation.ask_for_cues"] else ""
        # A block that cannot be remembered would stop every retry too, so the note then comes without one.
        chosen = select(choices, seen, first.found.terms if first.found else {}, config, can_block=is_remembered)
        moment, call = _subject_of(event, first, chosen.choices)
        text = "\n".join(filter(None, [chosen.text, request]))
        counts = (chosen.new_blocks, chosen.retries, followed)
        times = clock.lap("render")
        return Result(moment, call, chosen.choices, chosen.blocks, text, first.found, first.verdict, counts, times)

    # Most prompts and calls have nothing to inject, and need not know what Claude has seen.
    changes_session = opened or event.kind == START or first.moment == "subagent"
    needs_session = changes_session or any(choice.outcome in (FULL, HINT) for choice in choices)
    return (session if needs_session else Session()).update(decide)


def try_prompt(text: str, library: Library, turns: Iterable[Turn] = (), judge: Judge | None = None) -> Result:
    """What a prompt would get in a new session, after these turns."""
    return recall(parse_event({"prompt": text, "cwd": library.project.folder}), library, Session(turns), judge)


def try_start(library: Library) -> Result:
    """What a new session would get."""
    return recall(parse_event({"hook_event_name": "SessionStart"}), library, Session())


def _with_missed_start(event: Event, library: Library) -> Event:
    """A first index may be unfinished when a session starts. Its prompts then bring the pinned notes."""
    if event.kind == START and not event.agent and library.gaps():
        first_time(MISSED_START, session=event.session)
    is_due = event.kind == PROMPT and os.path.exists(session_path(event.session, MISSED_START))
    return event._replace(source=MISSED_START) if is_due else event


def _match_triggers(event: Event, library: Library) -> list[Choice]:
    # At a prompt only an attached file can fire a trigger, and most prompts need not load the code that matches them.
    if event.kind == PROMPT and "@" not in event.prompt and event.source != MISSED_START:
        return []
    from memory.recall.triggers import triggered_by

    return triggered_by(event, library)


def _search_prompt(
    event: Event, library: Library, session: Session, judge: Judge | None, clock: Stopwatch
) -> list[Searched]:
    config, prompt = library.config, users_words(event.prompt)
    if not prompt:
        return []
    judge = judge if config["retrieval.max_inject"] else None
    turns = session.recent_turns(max(RECENT_TURNS, config["retrieval.judge.context_turns"] if judge else 0))
    seen = session.update(lambda seen, _: seen.versions()) if judge else frozenset()

    query = query_for_prompt(prompt, turns[-RECENT_TURNS:], terminal_text(event.prompt))
    clock.lap("query")
    found = search(query, library, config["retrieval.judge.candidate_pool_size"] if judge else 0, seen)
    choices, verdict = gate(found, config), None
    if library.has_feedback(query.weights):
        from memory.recall.feedback import apply_feedback

        choices = apply_feedback(choices, prompt, query, library)
    if judge:
        clock.lap("search")
        # The user's feedback overrules the judge, so those notes stay out of its pool too.
        settled = seen | {choice.note.version for choice in choices if choice.feedback}
        candidates = [choice for choice in choices if choice.note.version not in settled]
        terms = {**dict.fromkeys(query.weights, 0.0), **found.terms}
        verdict = judge(Question(prompt, event.prompt, turns, candidates, terms, settled, library))
        clock.lap("judge")
    if verdict and verdict.kept is None:
        choices = _fallback(choices, config["retrieval.judge.fallback_top_k"])
    elif verdict:
        choices = _judged(choices, verdict.kept or [], seen)
    return [Searched("prompt", "", found, choices, verdict)]


def _fallback(choices: list[Choice], most: int) -> list[Choice]:
    """The gate's choices, with at most this many full notes. With none, there are no hints either."""
    surplus = [choice for choice in choices if choice.outcome in ((FULL,) if most else (FULL, HINT))][most:]
    left_out = {choice.note.key for choice in surplus if not choice.feedback}
    too_many = Outcome("too many", most)
    return [choice._replace(outcome=too_many) if choice.note.key in left_out else choice for choice in choices]


def _judged(choices: list[Choice], kept_notes: list[Note], seen: frozenset[str]) -> list[Choice]:
    by_key = {choice.note.key: choice for choice in choices}
    kept = [by_key.pop(note.key, Choice(note, FULL))._replace(outcome=FULL) for note in kept_notes]
    for choice in by_key.values():
        outcome = Outcome("seen" if choice.note.version in seen else "not kept")
        kept.append(choice if choice.feedback else choice._replace(outcome=outcome))
    return kept


def _search_task(library: Library, session: Session) -> list[Searched]:
    """A subagent's task is searched like a prompt, with no judge. It gets no hints, which it seldom uses well."""
    task = session.task() if library.config["retrieval.moments.subagent"] else ""
    if not task:
        return []
    found = search(query_for_prompt(task, []), library)
    choices = [choice for choice in gate(found, library.config) if choice.outcome == FULL]
    return [Searched("subagent", "", found, choices[: library.config["retrieval.max_inject"]])]


def _search_failure(event: Event, library: Library) -> list[Searched]:
    searches = []
    for call in event.calls if library.config["retrieval.moments.failure"] else ():
        if call.has_failed:
            from memory.recall.failure import search_failure

            searches.append(Searched("failure", call.id, *search_failure(call.command, call.output, library)))
    return searches


def _advance_blocks(event: Event, session: Session) -> None:
    """The end of a reply lets a blocked call's retry pass. The user's next prompt arms the blocks that had none."""
    if event.kind == PROMPT and users_words(event.prompt):
        session.advance({BLOCKED: OBEYED, EXPLAINED: OBEYED})
    elif event.kind in (AFTER_TOOLS, PROMPT):
        session.advance({BLOCKED: EXPLAINED})


def _subject_of(event: Event, searched: Searched, choices: list[Choice]) -> tuple[str, str]:
    """The event's name in traces, and the id of the tool call that it is about."""
    # A trigger that had nothing new to inject is the subject only if nothing was searched for.
    relevant = (choice for choice in choices if choice.outcome in (FULL, HINT) or not searched.moment)
    trigger = next((choice.trigger for choice in relevant if choice.trigger), None)
    if event.kind == PROMPT:
        return "prompt", ""
    if searched.moment == "subagent" or not trigger:
        return searched.moment or "file", searched.call
    is_about_a_file = any(call.path for call in event.calls if call.id == trigger.call)
    return "file" if is_about_a_file else _MOMENTS[trigger.field], trigger.call
