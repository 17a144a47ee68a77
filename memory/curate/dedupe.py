"""Finding notes that say the same, and keeping the best of them without losing what the others had."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from memory.curate.audit import NOTE_PURPOSE, judged_text, why_no_model_may_hide
from memory.curate.check import findings
from memory.curate.edit import ALL_TRIGGERS, add_own_cues, edit_note, forget, replace_with, require_as_judged
from memory.curate.feedback import feedback_on, give_feedback
from memory.curate.review import is_approved
from memory.curate.similar import Wording, resemblance
from memory.errors import UserError
from memory.index.feedback import MISSED
from memory.judge import Model, Request, Rubric, Tournament, rank
from memory.library import Library
from memory.llm.prompting import FENCE_RULE, choice_in, fenced, find_object, text_in
from memory.notes.note import Note
from memory.notes.triggers import TRIGGER_FIELDS
from memory.text.secrets import redact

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


class Merge(NamedTuple):
    keeper: Note
    duplicates: list[Note]


class Group(NamedTuple):
    members: tuple[Note, ...]
    # One of _RELATIONS, or "" if no model has said.
    relation: str = ""
    reason: str = ""
    error: str = ""
    merges: Sequence[Merge] = ()
    # By id, why a note that lost must stay all the same.
    kept: Mapping[str, str] = {}

    @property
    def similarity(self) -> float:
        """The lowest resemblance between the first member and another."""
        return resemblance(Wording(self.members[0]), Wording(self.members[-1]))

    @property
    def retired(self) -> list[Note]:
        return [duplicate for merge in self.merges for duplicate in merge.duplicates]

    @property
    def max_calls(self) -> int:
        return 1 + len(self.members) * (len(self.members) - 1)


def find_groups(library: Library) -> list[Group]:
    return [Group(finding.notes) for finding in findings(library, ["duplicate"])]


def judge_group(library: Library, group: Group, model: Model, rubric: Rubric) -> Group:
    """Adds how the notes relate and, if they say the same, which to merge. Changes no note."""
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
    winners, losers = _winners_and_losers(group.members, tournament)
    merges, kept = [Merge(winner, []) for winner in winners], {}
    for loser in losers:
        merge = next((merge for merge in merges if merge.keeper.store is loser.store), merges[0])
        if reason := _why_it_stays(library, loser, merge):
            kept[loser.id] = reason
        else:
            merge.duplicates.append(loser)
    return group._replace(merges=[merge for merge in merges if merge.duplicates], kept=kept)


def apply_group(library: Library, group: Group) -> Group:
    """If any of its notes has changed since the model read it, the group is left alone, and its `error` says so."""
    if not (group.merges or group.relation == "conflict"):
        return group
    for note in group.members:
        try:
            require_as_judged(library, note)
        except (UserError, OSError) as error:
            return group._replace(error=f"{note.id}: {error}", merges=())
    for done, merge in enumerate(group.merges):
        try:
            _merge(library, merge)
        except (UserError, OSError) as error:
            return group._replace(error=str(error), merges=group.merges[:done])
    if group.relation == "conflict":
        first, second, *_ = group.members
        for note in group.members:
            if not is_approved(library, note):
                rival = second if note is first else first
                library.annotate(
                    note, conflict={"version": note.version, "with": rival.version, "reason": group.reason}
                )
    return group


def _winners_and_losers(notes: Sequence[Note], tournament: Tournament) -> tuple[list[Note], list[Note]]:
    """A loser is a note that a winner beat. One that tied with every winner is neither."""
    first = {standing.index for standing in tournament.rankings if standing.rank == 1}
    decided = [match for match in tournament.matches if match.winner != "TIE"]
    results = [(match.a, match.b) if match.winner == "A" else (match.b, match.a) for match in decided]
    beaten = {loser for winner, loser in results if winner in first and loser not in first}
    return [notes[at] for at in sorted(first)], [notes[at] for at in sorted(beaten)]


def _why_it_stays(library: Library, duplicate: Note, merge: Merge) -> str:
    """What would be lost by adding the duplicate to this merge, or ""."""
    keeper = merge.keeper
    if keeper.expires and keeper.expires < (duplicate.expires or "never"):
        return f"{keeper.id} expires before it"
    for other in (note for note in (keeper, *merge.duplicates) if note.files != duplicate.files):
        if duplicate.files and any(pattern.startswith("!") for pattern in (*duplicate.files, *other.files)):
            return "their `files` have exceptions, and cannot be joined"
        if duplicate.avoid or other.avoid:
            return "their `files` differ, and joining them would change where `avoid` applies"
    for field in _new_triggers(keeper, [duplicate]):
        if field in keeper.cleared_triggers:
            return f"you cleared the `{field}` of {keeper.id}"
        # A private note's triggers are not for the team, and a repository's must not pass for the user's own.
        is_foreign = duplicate.store is not keeper.store or duplicate.inherits_from_repository
        if is_foreign and not _only_models_set(field, (keeper, duplicate)):
            return f"{keeper.id} cannot take over its `{field}`"
    return why_no_model_may_hide(library, duplicate)


def _new_triggers(keeper: Note, duplicates: Sequence[Note]) -> dict[str, Any]:
    """The triggers that the keeper lacks, by field."""
    new: dict[str, Any] = {"pinned": not keeper.pinned and any(note.pinned for note in duplicates)}
    for field in TRIGGER_FIELDS:
        values = dict.fromkeys(value for note in duplicates for value in getattr(note, field))
        new[field] = [value for value in values if value not in getattr(keeper, field)]
    return {field: new[field] for field in ALL_TRIGGERS if new[field]}


def _only_models_set(field: str, notes: Sequence[Note]) -> bool:
    return all(field in note.model_triggers for note in notes if getattr(note, field))


def _merge(library: Library, merge: Merge) -> None:
    """The keeper gets everything first, so that an interrupted merge loses nothing."""
    keeper, duplicates = merge
    same_store = [note for note in duplicates if note.store is keeper.store and library.may_edit(keeper)]
    joined: dict[str, Any] = {
        field: tuple(dict.fromkeys(value for note in (keeper, *same_store) for value in getattr(note, field)))
        for field in ("tags", "cues")
    }
    if changed := {field: values for field, values in joined.items() if values != getattr(keeper, field)}:
        library.edit(keeper, changed)
        keeper = keeper._replace(**changed)
    _take_over_triggers(library, keeper, duplicates)
    for duplicate in duplicates:
        add_own_cues(library, keeper, duplicate.all_cues)
        known = [feedback.prompt for feedback in feedback_on(library, keeper)]
        for feedback in feedback_on(library, duplicate):
            if feedback.verdict == MISSED and feedback.prompt not in known:
                give_feedback(library, keeper, MISSED, feedback.prompt)
        # The team, or another project, may have the duplicate and not the keeper. And a note that is only replaced
        # goes on hiding what it supersedes.
        if duplicate.store is not keeper.store or duplicate.supersedes:
            replace_with(library, duplicate, keeper)
        else:
            forget(library, duplicate, "superseded")


def _take_over_triggers(library: Library, keeper: Note, duplicates: Sequence[Note]) -> None:
    """Triggers that only models wrote stay a model's, and so stay out of the keeper's file."""
    new = _new_triggers(keeper, duplicates)
    by_model = [field for field in new if _only_models_set(field, (keeper, *duplicates))]
    if by_person := {field: values for field, values in new.items() if field not in by_model}:
        edit_note(library, keeper, by_person)
    if by_model or (by_person and keeper.model_triggers):
        # This includes any that the keeper inherits, which it no longer does once it has a trigger of its own.
        fields = {*keeper.model_triggers, *by_model} - set(by_person)
        triggers = {field: [*getattr(keeper, field), *new.get(field, ())] for field in sorted(fields)}
        library.annotate(keeper, model_triggers=triggers or None)
