"""A turn has ended: hooks/client_model.js starts this, and lends it Claude Code's own model for the automatic work."""

from __future__ import annotations

import os
import time
from typing import Any

from memory.claude.events import Event
from memory.curate.background.automatic import enlist, work
from memory.errors import UserError, warn

# The event is the first line of stdin, and the model's replies follow it.
IS_DIALOGUE = True
# The last reply reaches the transcript late. And `claude -p` exits now, which would waste a call.
SETTLING_SECONDS = 2.0
# A run that gives up loses nothing, since the next turn starts another.
QUEUE_SECONDS = 30


def handle(payload: dict[str, Any], registration: str) -> None:
    event = Event(payload)
    try:
        config, backlog = enlist(event, has_ended=False)
        time.sleep(SETTLING_SECONDS)
        if config["curation.auto_capture"]:
            backlog.measure_again(os.path.realpath(event.transcript))
        work(event, QUEUE_SECONDS, is_lent=True)
    except UserError as error:
        # Raised further, it would use up a notice that only a hook can show.
        warn(str(error))
