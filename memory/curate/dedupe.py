"""Finding notes that say the same, and keeping the best of them without losing what the others had."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memory.curate.audit import NOTE_PURPOSE, judged_text, why_no_model_may_hide
from memory.curate.edit import add_own_cues, describe_triggers, forget, joined, replace_with, require_as_judged
from memory.curate.feedback import feedback_on, give_feedback
from memory.curate.review import is_approved
from memory.curate.similar import similar_groups
from memory.errors import UserError
from memory.judge import Model, Request, Rubric, Tournament, rank
from memory.library import Library
from memory.llm.prompting import FENCE_RULE, choice_in, fenced, find_object, text_in
from memory.notes.note import Note
from memory.recall.feedback import MISSED
from memory.text.secrets import redact

# A tournament's calls grow with the square of a group's size. The next run finds what is left over.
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


class Group(NamedTuple):
    members: tuple[Note, ...]
    # The lowest resemblance between the first member and another.
    similarity: float
    # One of _RELATIONS, or "" if no model has said.
    relation: str = ""
    reason: str = ""
    error: str = ""
    # The best member, and those that it replaces.
    keeper: Note = Note()
    duplicates: Sequence[Note] = ()
    # By id, why a note that lost must stay all the same.
    kept: Mapping[str, str] = {}

    @property
    def max_calls(self) -> int:
        return 1 + len(self.members) * (len(self.members) - 1)


def find_groups(library: Library) -> list[Group]:
    return [Group(members, similarity) for members, similarity in similar_groups(library.live(), MAX_GROUP)]


def judge_group(library: Library, group: Group, model: Model, rubric: Rubric) -> Group:
    """Adds how the notes relate and, if they say the same, which to keep. Changes no note."""
    texts = [judged_text(note) for note in group.members]
    message = fenced(**{f"note_{number}": text for number, text in enumerate(texts, 1)})
    try:
        reply = find_object(model(Request(_SYSTEM, message, 400)).text, "relation", str)
        relation = choice_in(reply, "relation", _RELATIONS)
    except UserError as error:
        return group._replace(error=str(error))
    group = group._replace(relation=relation, reason=redact(text_in(reply.get("reasoning"))))
    if relation != "same":
        return group
    tournament = rank(texts, NOTE_PURPOSE, model, rubric=rubric)
    if failed := [match for match in tournament.matches if match.winner is None]:
        return group._replace(error=failed[0].reason)
    keeper = group.members[tournament.rankings[0].index]
    losers = [group.members[index] for index in _beaten_by_the_best(tournament)]
    kept = {note.id: reason for note in losers if (reason := _why_it_stays(library, note, keeper))}
    return group._replace(keeper=keeper, duplicates=[note for note in losers if note.id not in kept], kept=kept)


def apply_group(library: Library, group: Group) -> Group:
    """If any of its notes has changed since the model read it, the group is left alone, and its `error` says so."""
    for note in group.members:
        try:
            require_as_judged(library, note)
        except (UserError, OSError) as error:
            return group._replace(error=f"{note.id}: {error}", duplicates=())
    if group.relation == "conflict":
        _send_to_review(library, group)
    try:
        _merge(library, group.keeper, group.duplicates)
    except (UserError, OSError) as error:
        return group._replace(error=str(error), duplicates=())
    return group


def _beaten_by_the_best(tournament: Tournament) -> list[int]:
    """Leaves out any that shares the first place with it."""
    best = tournament.rankings[0].index
    beaten = {match.b for match in tournament.matches if (match.a, match.winner) == (best, "A")}
    beaten |= {match.a for match in tournament.matches if (match.b, match.winner) == (best, "B")}
    return [standing.index for standing in tournament.rankings if standing.rank != 1 and standing.index in beaten]


def _why_it_stays(library: Library, duplicate: Note, keeper: Note) -> str:
    """What would be lost by hiding the duplicate, or ""."""
    if keeper.expires and keeper.expires < (duplicate.expires or "never"):
        return f"{keeper.id} expires before it"
    # Even a further trigger of the keeper's may lose something, since `files` narrows `avoid`.
    triggers = describe_triggers(duplicate)
    if triggers and set(triggers) != set(describe_triggers(keeper)):
        return f"its triggers differ from those of {keeper.id}; `memory edit` can make them the same"
    return why_no_model_may_hide(library, duplicate)


def _merge(library: Library, keeper: Note, duplicates: Sequence[Note]) -> None:
    """The keeper first gets a duplicate's cues, tags and missed prompts, so that it is found wherever that was."""
    for duplicate in duplicates:
        is_same_store = duplicate.store is keeper.store
        if is_same_store and library.may_edit(keeper) and (duplicate.tags or duplicate.cues):
            tags, cues = joined(keeper.tags, duplicate.tags), joined(keeper.cues, duplicate.cues)
            library.edit(keeper, {"tags": tags, "cues": cues})
            keeper = keeper._replace(tags=tags, cues=cues)
        add_own_cues(library, keeper, duplicate.all_cues)
        known = [feedback.prompt for feedback in feedback_on(library, keeper)]
        for feedback in feedback_on(library, duplicate):
            if feedback.verdict == MISSED and feedback.prompt not in known:
                give_feedback(library, keeper, MISSED, feedback.prompt)
        # The team, or another project, may have the duplicate and not the keeper. And a note that is only replaced
        # goes on hiding what it supersedes.
        if is_same_store and not duplicate.supersedes:
            forget(library, duplicate, "superseded")
        else:
            replace_with(library, duplicate, keeper)


def _send_to_review(library: Library, group: Group) -> None:
    first, second, *_ = group.members
    for note in group.members:
        if not is_approved(library, note):
            rival = second if note is first else first
            library.annotate(note, conflict={"version": note.version, "with": rival.version, "reason": group.reason})
