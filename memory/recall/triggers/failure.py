"""A command has failed. The one note that plainly explains its error comes, or nothing."""

from __future__ import annotations

from math import log2

from memory.notes.reasons import INJECTED, Reason
from memory.recall.need import Need
from memory.search.query import Query
from memory.text.error_output import telling_lines, without_particulars
from memory.text.secrets import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.client.events import Event
    from memory.library import Library
    from memory.recall.context import Context
    from memory.recall.need import Outcomes, Pool

COMMAND_CHARS = 200
COMMAND_WEIGHT = 0.5
# Nobody asked for a note here, and a fifth of all commands fail, so the bar is higher than for a prompt.
MIN_CONFIDENCE = 0.75
# In a small store every word looks rare, so it is higher still, unless the note has nearly all of the error.
FEWEST_NOTES, CONFIDENCE_AMONG_FEWEST, DROP_PER_DOUBLING = 5, 1.2, 0.11
PLAIN_COVERAGE = 0.75
_OPENING = "This saved note may explain the failure. It may be out of date, so trust the code and the user over it."


def need(event: Event, library: Library, context: Context) -> Need:
    error, command = redact("\n".join(telling_lines(event.error))), redact(event.command[:2000])[:COMMAND_CHARS]
    query = Query(without_particulars(error))
    if not query.weights:
        return Need("failure")
    query.add(without_particulars(command), COMMAND_WEIGHT)
    [(note_count,)] = library.index.rows("SELECT searchable FROM progress")
    bars = [
        max(bar, library.config["retrieval.min_confidence"]) for bar in (least_confidence(note_count), MIN_CONFIDENCE)
    ]
    return Need(
        "failure", f"{command} -> {error}", query=query, rate=lambda pool, _: _rate(pool, *bars), opening=_OPENING
    )


def least_confidence(note_count: int) -> float:
    doublings = log2(max(note_count, FEWEST_NOTES) / FEWEST_NOTES)
    return round(max(MIN_CONFIDENCE, CONFIDENCE_AMONG_FEWEST - DROP_PER_DOUBLING * doublings), 2)


def _rate(pool: Pool, least: float, least_if_plain: float) -> Outcomes:
    outcomes = {each: Reason("unsure", f"{least:g}") for each in pool.candidates}
    sure = [
        each
        for each in pool.candidates
        if each.confidence >= (least_if_plain if each.match.coverage >= PLAIN_COVERAGE else least)
    ]
    outcomes.update(dict.fromkeys(sure, Reason("too many", 1)))
    if sure:
        outcomes[min(sure, key=lambda each: each.entry.store.from_repository)] = INJECTED
    return outcomes
