"""Which prompt the user means by feedback that names none."""

from __future__ import annotations

import re
from typing import Any

from memory.errors import UserError
from memory.index.feedback_rows import WRONG
from memory.library import Library
from memory.notes.note import Note
from memory.recall.history import History

_PROMPTS_CONSIDERED = 20
_RECALL = r"\b(?:(?:that|this|the|a|my|your) (?:\S+ )?(?:note|hint)|(?:that|this) memory(?! [a-z]{4})|recall(?:ed)?)\b"
_FAULT = r"\b(?:wrong|irrelevant|unrelated|not relevant|nothing to do with|missed|should(?:n't| not)? have|why did)"


def last_prompt(library: Library, entry: Note, verdict: str, *, through_claude: bool) -> str:
    """When the feedback comes through Claude, the newest prompt is most likely the one that gave it."""
    traces = History(library.project.launch).last_prompts(_PROMPTS_CONSIDERED)
    earlier = traces[1:] if through_claude else traces
    meant = [trace for trace in earlier or traces if not _is_complaint(trace["prompt"], entry)]
    if verdict == WRONG:
        # After a skill, which leaves no trace, the newest prompt is no complaint.
        possible = meant + [trace for trace in traces[:1] if not _is_complaint(trace["prompt"], entry)]
        meant = [trace for trace in possible if _gave(trace, entry)] or meant
    elif not earlier:
        meant = []
    if not meant:
        raise UserError("no earlier prompt has been traced in this conversation; say which prompt this is about")
    return _with_its_subject(traces[traces.index(meant[0]) :])


def _is_complaint(prompt: str, entry: Note) -> bool:
    """In English only, since it is a second guard."""
    text = prompt.lower()
    names_it = "-" in entry.id and entry.id.lower() in text
    return bool((names_it or re.search(_RECALL, text)) and re.search(_FAULT, text))


def _gave(trace: dict[str, Any], entry: Note) -> bool:
    given = trace["injected"] + trace.get("hinted", [])
    return any(each["id"] in given and each.get("key", each["path"]) == entry.key for each in trace["candidates"])


def _with_its_subject(traces: list[dict[str, Any]]) -> str:
    """The first trace's prompt. A follow-up has its subject from the last prompt that stood by itself."""
    prompt: str = traces[0]["prompt"]
    subject = next((trace["prompt"] for trace in traces if not trace["used_history"]), prompt)
    return prompt if subject == prompt else f"{subject} {prompt}"
