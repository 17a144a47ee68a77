"""Claude Code's event in; the notes, and one line for the user, out."""

from __future__ import annotations

import os

from memory.client.events import Event, hook_output
from memory.errors import warn
from memory.library import Library
from memory.recall.activity import Activity
from memory.recall.context import Context
from memory.recall.pipeline import recall
from memory.recall.triggers import trigger_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memory.recall.trace import Trace
    from memory.recall.triggers import Trigger

INDEXING_SECONDS = 1.0
_IDLE_KEY = "your API key is not used until the judge is on: run /memory-recall:setup"


def handle(payload: dict[str, Any], registration: str) -> dict[str, object]:
    event = Event(payload)
    trigger = trigger_for(event)
    if not trigger:
        return {}
    library = library_for(event)
    config = library.config
    if not config["retrieval.enabled"]:
        return hook_output(event, "", _fresh_news(dict.fromkeys(config.problems, 0)))
    trace = _recall_once(trigger, event, library, registration)
    if not trace:
        return {}
    if config["debug"]:
        from memory.recall.explanation import explain

        for line in explain(trace.as_json()):
            warn(line)
    announcement = _announcement(trace) if config["retrieval.announce"] else []
    return hook_output(event, trace.text, announcement + _notices(library, trace))


def library_for(event: Event) -> Library:
    return Library(event.folder, event.launch_folder, budget=INDEXING_SECONDS)


def _recall_once(trigger: Trigger, event: Event, library: Library, registration: str) -> Trace | None:
    """None when another registration of the hook has taken this event."""
    activity, context, judge = Activity(), Context(event), None
    if not activity.load(context, event.id, registration):
        return None
    if library.config["retrieval.judge.enabled"]:
        from memory.recall.judging import hook_judge

        if not activity.claim(context):
            return None
        judge = hook_judge(library.config, activity)
    trace = recall(trigger, event, library, context, judge)
    # A prompt that is skipped leaves no trace, but its claim tells `doctor` that the hook runs.
    is_ours = activity.claim(context) if trace.need.skipped else activity.record(library.project, context, trace)
    return trace if is_ours else None


def _announcement(trace: Trace) -> list[str]:
    given = (("recalled", trace.injected), ("hinted at", trace.hinted))
    return [f"{verb} {', '.join(entry.id for entry in entries)}" for verb, entries in given if entries]


def _notices(library: Library, trace: Trace) -> list[str]:
    problems, gaps = dict.fromkeys(library.config.problems, 0), []
    if library.index.was_used:
        problems.update(library.index.problems())
        gaps = library.index.gaps()
    if os.environ.get("CLAUDE_PLUGIN_OPTION_API_KEY") and not library.config["retrieval.judge.enabled"]:
        problems[_IDLE_KEY] = 0
    return _fresh_news(problems) + gaps + ([trace.verdict.notice] if trace.verdict and trace.verdict.notice else [])


def _fresh_news(problems: dict[str, int]) -> list[str]:
    """Every problem goes to stderr each time. The user's screen gets it once, and again when its number changes."""
    if not problems:
        return []
    from memory.system.notices import is_news

    for problem in problems:
        warn(problem)
    return [problem for problem in list(problems)[:10] if is_news(f"{problem}{problems[problem] or ''}")]
