"""A command has failed. The one note that plainly explains its error comes, or nothing."""

from __future__ import annotations

from functools import partial
from math import log2

from memory.index.query import Query
from memory.notes.reasons import INJECTED, Reason
from memory.recall.need import Need
from memory.text.error_output import is_quoted, telling_lines
from memory.text.locators import without_locators
from memory.text.secrets import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.claude.events import Event
    from memory.config import Config
    from memory.library import Library
    from memory.recall.context import Context
    from memory.recall.need import Candidate, Outcomes, Pool

COMMAND_CHARS = 200
COMMAND_WEIGHT = 0.5
# Nobody asked for a note here, and a fifth of all commands fail, so the bar is higher than for a prompt.
MIN_CONFIDENCE = 0.75
# In a small store every word looks rare, so it is higher still, unless the note has nearly all of the error.
FEWEST_NOTES, CONFIDENCE_AMONG_FEWEST, DROP_PER_DOUBLING = 5, 1.2, 0.11
PLAIN_COVERAGE = 0.75
# A note whose description or cue quotes the error was written for it, so the rest of the output may count against it.
CONFIDENCE_IF_QUOTED = 0.35
_OPENING = "This saved note may explain the failure. It may be out of date, so trust the code and the user over it."


def need(event: Event, library: Library, context: Context) -> Need:
    error, command = redact("\n".join(telling_lines(event.error))), redact(event.command[:2000])[:COMMAND_CHARS]
    searched = without_locators(error)
    query = Query(searched)
    if not query.weights:
        return Need("failure")
    query.add(without_locators(command), COMMAND_WEIGHT)
    rate = partial(_rate, searched, sum(library.circle_sizes().values()))
    return Need("failure", f"{command} -> {error}", query=query, rate=rate, opening=_OPENING)


def least_confidence(note_count: int) -> float:
    doublings = log2(max(note_count, FEWEST_NOTES) / FEWEST_NOTES)
    return round(max(MIN_CONFIDENCE, CONFIDENCE_AMONG_FEWEST - DROP_PER_DOUBLING * doublings), 2)


def _rate(error: str, note_count: int, pool: Pool, config: Config) -> Outcomes:
    setting = "retrieval.min_confidence"
    chosen = 0 if config.sources[setting] == "default" else config[setting]

    def bar(candidate: Candidate) -> float:
        note = candidate.entry
        head = [note.summary, *note.cues, *note.keywords]
        if candidate.confidence >= CONFIDENCE_IF_QUOTED and is_quoted(error, head):
            return CONFIDENCE_IF_QUOTED
        return MIN_CONFIDENCE if candidate.match.coverage >= PLAIN_COVERAGE else least_confidence(note_count)

    bars = {each: max(bar(each), chosen) for each in pool.candidates}
    outcomes = {each: Reason("unsure", f"{bars[each]:g}") for each in pool.candidates}
    sure = [each for each in pool.candidates if each.confidence >= bars[each]]
    outcomes.update(dict.fromkeys(sure, Reason("too many", 1)))
    if sure:
        outcomes[min(sure, key=lambda each: each.entry.store.from_repository)] = INJECTED
    return outcomes
