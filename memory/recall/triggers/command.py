"""Claude is about to run a command. It is held once for each note that asked, with the note as the reason."""

from __future__ import annotations

from memory.index import asks, clues
from memory.notes.reasons import HINTED, INJECTED
from memory.recall.context import HELD_MARK
from memory.recall.need import Candidate, Need

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.claude.events import Event
    from memory.config import Config
    from memory.library import Library
    from memory.notes.note import Note
    from memory.recall.context import Context
    from memory.recall.need import Outcomes, Pool

# A repository may hold this many commands in one context. The user's own notes have no limit.
MAX_HOLDS_BY_A_REPOSITORY = 10
_REPOSITORY_HOLD = "repository-hold:"
_OPENING = (
    "This command did not run. It is held once, so that you read this first. If the command is still right, run it"
    " again: it will not be held again for these notes."
)


def need(event: Event, library: Library, context: Context) -> Need:
    entries = asks.asking(library.index, clues.BEFORE, event.command)
    if not entries:
        return Need("command")
    from memory.notes.triggers import prefix_words, starts_command
    from memory.text.secrets import redact
    from memory.text.shell import commands_in, from_powershell

    commands = commands_in(from_powershell(event.command) if event.is_powershell else event.command)

    def applies(entry: Note) -> bool:
        if not any(starts_command(prefix_words(prefix), command) for prefix in entry.before for command in commands):
            return False
        is_spent = entry.store.from_repository and context.count(_REPOSITORY_HOLD) >= MAX_HOLDS_BY_A_REPOSITORY
        return not is_spent and HELD_MARK + entry.version not in context.marks

    entries = list(filter(applies, entries))
    # Also those that find no room: the retry must pass.
    marks = {HELD_MARK + entry.version for entry in entries}
    if entries and entries[-1].store.from_repository:
        marks.add(_REPOSITORY_HOLD + entries[-1].version)
    asked = [Candidate(entry) for entry in entries]
    return Need(
        "command", redact(event.command[:2000]), asked=asked, rate=_rate, marks=marks, opening=_OPENING, holds=True
    )


def _rate(pool: Pool, config: Config) -> Outcomes:
    most = config["retrieval.max_inject"]
    return {each: INJECTED if place < most else HINTED for place, each in enumerate(pool.candidates)}
