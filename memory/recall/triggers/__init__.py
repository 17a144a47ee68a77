"""The moments at which notes are recalled. A moment is a file in this folder with a `need`, and a row of TRIGGERS."""

from __future__ import annotations

from memory.claude import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memory.config import Config
    from memory.library import Library
    from memory.recall.context import Context
    from memory.recall.need import Need

    Trigger = Callable[[events.Event, Library, Context], Need]

# (module, the kinds of event that it answers, its switch)
TRIGGERS = (
    ("prompt", (events.PROMPT,), "retrieval.enabled"),
    ("failure", (events.FAILURE,), "retrieval.moments.failure"),
    ("opened_note", (events.FILE,), "retrieval.enabled"),
    ("saved_note", (events.FILE,), "curation.ask_for_cues"),
    ("file", (events.FILE,), "retrieval.moments.file"),
    ("command", (events.COMMAND,), "retrieval.moments.command"),
    ("pinned", (events.START,), "retrieval.moments.pinned"),
    ("subagent", (events.DELEGATION,), "retrieval.moments.subagent"),
)


def triggers_for(event: events.Event, config: Config) -> list[Trigger]:
    names = [name for name, kinds, switch in TRIGGERS if event.kind in kinds and config[switch]]
    return [__import__(f"{__name__}.{name}", fromlist=["need"]).need for name in names]
