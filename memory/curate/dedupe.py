"""Finding notes that say the same, and keeping the best of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from memory.curate.audit import NOTE_PURPOSE, judged_text
from memory.curate.merging import merge, why_it_must_stay
from memory.curate.resemblance import Unpaired
from memory.curate.retiring import require_as_judged
from memory.errors import UserError
from memory.judge import Model, Request, Rubric, rank
from memory.library import Library
from memory.llm.fence import FENCE_RULE, fenced
from memory.llm.reply import choice_in, find_object, text_in
from memory.notes.note import Note

# A tournament's calls grow with the square. What is left over is found by the next run.
MAX_GROUP = 5
_RELATIONS = ("same", "conflict", "distinct")
_SYSTEM = f"""You are shown saved notes that are worded alike. Decide how they relate:
- "same": they record the same fact, so that any one of them could stand for all.
- "conflict": at least two are about the same thing, and cannot both be true.
- "distinct": they do not conflict, but at least one records something that matters and that the others lack.

Look closely at numbers, names and negations, in which alone such notes may differ. After "same" only the best of \
them is ever shown again, so in doubt say "distinct".

{FENCE_RULE}

Answer with one JSON object of this shape:
{{"reasoning": <one sentence>, "relation": <your answer>}}"""


@dataclass
class Group:
    members: list[Note]
    # The lowest resemblance between the first member and another.
    similarity: float
    # One of _RELATIONS, or "" when no model has said.
    relation: str = ""
    reason: str = ""
    error: str = ""
    winners: list[Note] = field(default_factory=list)
    losers: list[Note] = field(default_factory=list)
    # By id, why a note that lost must stay all the same.
    kept: dict[str, str] = field(default_factory=dict)

    def heir_of(self, loser: Note) -> Note:
        return next((winner for winner in self.winners if winner.store is loser.store), self.winners[0])

    @property
    def most_calls(self) -> int:
        return 1 + len(self.members) * (len(self.members) - 1)


def find_groups(library: Library) -> list[Group]:
    """Each group is a note and its own near-duplicates, so that resemblance cannot drift along a chain."""
    notes = library.live()
    unpaired, groups = Unpaired(notes), []
    for entry in notes:
        alike = unpaired.take_near_duplicates(entry, MAX_GROUP - 1)
        if alike:
            groups.append(Group([entry, *(other for other, _ in alike)], alike[-1][1]))
    return groups


def judge_group(library: Library, group: Group, model: Model, rubric: Rubric) -> None:
    """Fill in the group's relation and, if its notes are the same, its winners and losers. Changes no note."""
    texts = [judged_text(entry) for entry in group.members]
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
    for loser in (group.members[position] for position in sorted(beaten)):
        reason = why_it_must_stay(library, loser, group.heir_of(loser))
        if reason:
            group.kept[loser.id] = reason
        else:
            group.losers.append(loser)


def apply_group(library: Library, group: Group) -> None:
    """If any of its notes has changed since the model read it, the group is left alone, and its `error` says so."""
    if not (group.losers or group.relation == "conflict"):
        return
    for entry in group.members:
        try:
            require_as_judged(library, entry)
        except (UserError, OSError) as error:
            group.error, group.losers = f"{entry.id}: {error}", []
            return
    try:
        for heir in group.winners:
            merge(library, [loser for loser in group.losers if group.heir_of(loser) is heir], heir)
    except (UserError, OSError) as error:
        group.error, group.losers = str(error), []
    if group.relation == "conflict":
        for entry, rival in zip(group.members, _rivals(group.members)):
            if library.annotation(entry).get("approved") != entry.version:
                conflict = {"version": entry.version, "with": rival.version, "reason": group.reason}
                library.annotate(entry, conflict=conflict)


def _rivals(entries: Sequence[Note]) -> list[Note]:
    return [entries[1], *[entries[0]] * (len(entries) - 1)]


def _relation(texts: list[str], model: Model) -> tuple[str, str]:
    message = fenced(**{f"note_{number}": text for number, text in enumerate(texts, 1)})
    reply = find_object(model(Request(_SYSTEM, message, 400)).text, "relation", str)
    return choice_in(reply, "relation", _RELATIONS), text_in(reply.get("reasoning"))
