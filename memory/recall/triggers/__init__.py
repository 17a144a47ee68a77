"""The moments at which notes are recalled. A moment is a file in this folder with a `need`, and a row of TRIGGERS."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memory.client.events import Event
    from memory.library import Library
    from memory.recall.context import Context
    from memory.recall.need import Need

    Trigger = Callable[[Event, Library, Context], Need]

# (module, the client's event)
TRIGGERS = (("prompt", "UserPromptSubmit"),)


def trigger_for(event: Event) -> Trigger | None:
    for moment, name in TRIGGERS:
        if name == event.name:
            __import__(f"{__name__}.{moment}")
            trigger: Trigger = sys.modules[f"{__name__}.{moment}"].need
            return trigger
    return None
