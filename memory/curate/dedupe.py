"""Finding notes that say the same, and keeping the best of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from memory.curate.audit import NOTE_PURPOSE, judged_text
from memory.curate.resemblance import near_duplicates
from memory.curate.retiring import forget, replace_with
from memory.errors import UserError
from memory.judge import Model, Request, Rubric, rank
from memory.library import Library
from memory.llm.fence import FENCE_RULE, fenced
from memory.llm.reply import find_object, text_in, unreadable
from memory.search.index import Entry

# A tournament's calls grow with the square. What is left over is found by the next run.
MAX_GROUP = 5
_RELATIONS = ("same", "conflict", "distinct")
_SYSTEM = f"""You are shown saved notes that are worded alike. Decide how they relate:
- "same": they record the same fact, so that any one of them could stand for all.
- "conflict": they are about the same thing, and cannot all be true.
- "distinct": they do not conflict, but at least one records something that matters and that the others lack.

{FENCE_RULE}

Answer with one JSON object: {{"reasoning": "one sentence", "relation": ""}}"""


@dataclass
class Group:
    members: list[Entry]
    # The lowest resemblance between the first member and another.
    similarity: float
    # One of _RELATIONS, or "" when no model has said.
    relation: str = ""
    reason: str = ""
    error: str = ""
    winners: list[Entry] = field(default_factory=list)
    losers: list[Entry] = field(default_factory=list)

    @property
    def most_calls(self) -> int:
        return 1 + len(self.members) * (len(self.members) - 1)


def find_groups(library: Library) -> list[Group]:
    """Each group is a note and its own near-duplicates, so that resemblance cannot drift along a chain."""
    notes = library.live()
    ungrouped = {entry.key: entry for entry in notes}
    groups = []
    for entry in notes:
        if entry.key in ungrouped:
            alike = [pair for pair in near_duplicates(library, entry.note) if pair[0].key in ungrouped][: MAX_GROUP - 1]
            if alike:
                keys = [entry.key, *(other.key for other, _ in alike)]
                groups.append(Group([ungrouped.pop(key) for key in keys], alike[-1][1]))
    return groups


def judge_group(group: Group, model: Model, rubric: Rubric) -> None:
    """Fill in the group's relation and, if its notes are the same, its winners and losers. Changes no note."""
    texts = [judged_text(entry.note) for entry in group.members]
    try:
        group.relation, group.reason = _relation(texts, model)
    except UserError as error:
        group.error = str(error)
    if group.relation != "same":
        return
    tournament = rank(texts, NOTE_PURPOSE, model, rubric=rubric)
    group.error = next((match.reason for match in tournament.matches if match.winner is None), "")
    if group.error:
        return
    first = {standing.index for standing in tournament.rankings if standing.rank == 1}
    # A note that tied with every winner stays: only one that lost to a winner goes.
    results = [(match.a, match.b) if match.winner == "A" else (match.b, match.a) for match in tournament.matches]
    decided = [pair for pair, match in zip(results, tournament.matches) if match.winner != "TIE"]
    beaten = {loser for winner, loser in decided if winner in first and loser not in first}
    group.winners = [group.members[position] for position in sorted(first)]
    group.losers = [group.members[position] for position in sorted(beaten)]


def apply_group(library: Library, group: Group) -> None:
    for loser in group.losers:
        if any(winner.store is loser.store for winner in group.winners):
            forget(library, loser, "superseded")
        else:
            # The team, or another project, may have the loser and not the winner.
            replace_with(library, loser, group.winners[0])
    if group.relation == "conflict":
        for entry, rival in zip(group.members, _rivals(group.members)):
            if library.annotation(entry).get("approved") != entry.version:
                conflict = {"version": entry.version, "with": rival.version, "reason": group.reason}
                library.annotate(entry, conflict=conflict)


def _rivals(entries: Sequence[Entry]) -> list[Entry]:
    return [entries[1], *[entries[0]] * (len(entries) - 1)]


def _relation(texts: list[str], model: Model) -> tuple[str, str]:
    message = fenced(**{f"note_{number}": text for number, text in enumerate(texts, 1)})
    reply = find_object(model(Request(_SYSTEM, message, 400)).text, "relation", str)
    relation = text_in(reply["relation"]).lower()
    if relation not in _RELATIONS:
        raise unreadable(f"its relation is none of {', '.join(_RELATIONS)}")
    return relation, text_in(reply.get("reasoning"))
