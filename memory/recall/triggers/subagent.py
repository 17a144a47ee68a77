"""Claude hands a task to a subagent, which has none of its parent's notes."""

from __future__ import annotations

from memory.claude.events import Event
from memory.recall.context import marks_in
from memory.recall.triggers import pinned, prompt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.library import Library
    from memory.recall.context import Context
    from memory.recall.need import Need


def need(event: Event, library: Library, context: Context) -> Need:
    """The task is searched like a prompt, but no model is asked. The pinned notes come when the subagent starts."""
    context.marks.update(marks_in(event.task))
    if library.config["retrieval.moments.pinned"]:
        context.marks.update(entry.version for entry in pinned.pinned_notes(library)[0])
    task = prompt.need(Event({"prompt": event.task}), library, context)
    task.moment, task.judge_seed = "subagent", ""
    return task
