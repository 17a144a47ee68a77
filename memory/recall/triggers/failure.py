"""A command has failed. The one note that plainly explains its error comes, or nothing."""

from __future__ import annotations

from memory.notes.reasons import INJECTED, Reason
from memory.recall.need import Need
from memory.search.query import Query
from memory.text.error_output import telling_lines, without_particulars
from memory.text.secrets import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.client.events import Event
    from memory.config import Config
    from memory.library import Library
    from memory.recall.context import Context
    from memory.recall.need import Outcomes, Pool

COMMAND_CHARS = 200
COMMAND_WEIGHT = 0.5
# Nobody asked for a note here, and a fifth of all commands fail, so the bar is higher than for a prompt.
MIN_CONFIDENCE = 0.8
_OPENING = "This saved note may explain the failure. It may be out of date, so trust the code and the user over it."


def need(event: Event, library: Library, context: Context) -> Need:
    error, command = redact("\n".join(telling_lines(event.error))), redact(event.command[:2000])[:COMMAND_CHARS]
    query = Query(without_particulars(error))
    if not query.weights:
        return Need("failure")
    query.add(without_particulars(command), COMMAND_WEIGHT)
    return Need("failure", f"{command} -> {error}", query=query, rate=_rate, opening=_OPENING)


def _rate(pool: Pool, config: Config) -> Outcomes:
    outcomes = dict.fromkeys(pool.candidates, Reason("too many", 1))
    least = max(MIN_CONFIDENCE, config["retrieval.min_confidence"])
    for best in pool.candidates[:1]:
        outcomes[best] = INJECTED if best.confidence >= least else Reason("unsure", f"{least:g}")
    return outcomes
