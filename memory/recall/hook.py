"""Claude Code's event in; the notes, and one line for the user, out."""

from __future__ import annotations

import os

from memory.claude.events import PROMPT, START, Event, hook_output
from memory.errors import warn
from memory.library import Library
from memory.recall.activity import Activity
from memory.recall.context import Context
from memory.recall.pipeline import recall
from memory.recall.triggers import triggers_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memory.recall.trace import Trace
    from memory.recall.triggers import Trigger

INDEXING_SECONDS = 1.0
_UNHURRIED = (PROMPT, START)
_OCCASIONS = {"failure": " for this failure", "file": " for {}", "pinned": " (pinned)", "subagent": " for the subagent"}
_IDLE_KEY = "your API key is not used until the judge is on: run /memory-recall:setup"


def handle(payload: dict[str, Any], registration: str) -> dict[str, object]:
    event = Event(payload)
    return answer(event, library_for(event), registration) if event.kind else {}


def library_for(event: Event) -> Library:
    return Library(event.folder, event.launch_folder, budget=INDEXING_SECONDS, is_hurried=event.kind not in _UNHURRIED)


def answer(event: Event, library: Library, registration: str) -> dict[str, object]:
    config = library.config
    triggers = triggers_for(event, config) if config["retrieval.enabled"] else []
    traces = list(filter(None, (_recall_once(trigger, event, library, registration) for trigger in triggers)))
    if config["debug"]:
        from memory.recall.explanation import debug_lines

        for line in (line for trace in traces for line in debug_lines(trace.as_json())):
            warn(line)
    messages = list(filter(None, map(_announcement, traces))) if config["retrieval.announce"] else []
    # Problems wait for a prompt, when the user is looking. No trace there means that another registration tells them.
    if event.kind == PROMPT and (traces or not triggers):
        messages += _notices(library, traces)
    if event.kind == START and not event.agent:
        messages += _pins_left_out(traces)
    return hook_output(event, "\n".join(trace.text for trace in traces if trace.text), messages)


def _recall_once(trigger: Trigger, event: Event, library: Library, registration: str) -> Trace | None:
    """None when another registration of the hook has taken this event."""
    # Parallel tool calls may want the same note. The hook that loses decides again, knowing that Claude has it.
    for _ in range(1 if event.kind == PROMPT else 2):
        activity, judge = Activity(event_id=event.id, registration=registration), None
        context = Context(event, load=activity.load)
        if event.kind == PROMPT and library.config["retrieval.judge.enabled"]:
            from memory.recall.judging import hook_judge

            if not activity.claim(context):
                return None
            judge = hook_judge(library.config, activity)
        trace = recall(trigger, event, library, context, judge)
        if not (trace.text or trace.need.query or trace.need.marks or event.follows_compaction):
            # Even a prompt that is skipped tells `doctor` that the hook runs.
            return trace if event.kind != PROMPT or activity.claim(context) else None
        if activity.record(library.project, context, trace):
            # A hold that cannot be remembered would come again on every retry.
            return None if trace.need.holds and (activity.has_failed or not context.id) else trace
    return None


def _announcement(trace: Trace) -> str:
    if trace.need.request:
        return f"asked Claude to add cues to {trace.need.subject}"
    verb = "held this command once for" if trace.need.holds else "recalled"
    given = ((verb, trace.injected), ("hinted at", trace.hinted))
    said = "; ".join(f"{verb} {', '.join(entry.id for entry in entries)}" for verb, entries in given if entries)
    occasion = _OCCASIONS.get(trace.need.moment, "").format(os.path.basename(trace.need.subject))
    return said and said + occasion


def _notices(library: Library, traces: list[Trace]) -> list[str]:
    problems, gaps = dict.fromkeys(library.config.problems, 0), []
    if library.index.was_used:
        problems.update(library.index.problems())
        gaps = library.index.gaps()
    if os.environ.get("CLAUDE_PLUGIN_OPTION_API_KEY") and not library.config["retrieval.judge.enabled"]:
        problems[_IDLE_KEY] = 0
    return (
        _fresh_news(problems)
        + gaps
        + [trace.verdict.notice for trace in traces if trace.verdict and trace.verdict.notice]
    )


def _pins_left_out(traces: list[Trace]) -> list[str]:
    """Whoever pinned a note counts on it, so they are told once that it does not come."""
    keys = [each.entry.key for trace in traces for each in trace.need.asked[trace.need.most :]]
    if not keys:
        return []
    from memory.state import first_time
    from memory.text.strings import counted

    notice = f"no room for {counted(len(keys), 'pinned note')}; /memory-recall:setup or `memory doctor` has the fix"
    return [notice] if first_time("pinned", *keys) else []


def _fresh_news(problems: dict[str, int]) -> list[str]:
    """Every problem goes to stderr each time. The user's screen gets it once, and again when its number changes."""
    if not problems:
        return []
    from memory.state import first_time

    for problem in problems:
        warn(problem)
    return [problem for problem in list(problems)[:10] if first_time(f"{problem}{problems[problem] or ''}")]
