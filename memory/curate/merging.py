"""Retiring a duplicate, so that the note that stays is given whenever the duplicate would have been."""

from __future__ import annotations

from collections.abc import Sequence

from memory.curate.cues import add_own_cues
from memory.curate.feedback import feedback_on, give_feedback
from memory.curate.retiring import forget, replace_with
from memory.index.feedback_rows import MISSED
from memory.library import Library
from memory.notes.note import Note

_INHERITED_LISTS = ("files", "before", "tags", "cues")


def why_it_must_stay(library: Library, duplicate: Note, heir: Note) -> str:
    """What retiring it would lose, or ""."""
    old, new = duplicate, heir
    if new.expires and new.expires < (old.expires or "never"):
        return f"{heir.id} expires before it"
    if any(pattern.startswith("!") for pattern in old.files + new.files) and old.files and old.files != new.files:
        return "their `files` have exceptions, and cannot be joined"
    lacks = {"files": set(old.files) - set(new.files), "before": set(old.before) - set(new.before)}
    lacking = [name for name, items in lacks.items() if items] + (["pinned"] if old.pinned and not new.pinned else [])
    if lacking and not _inherits_in_its_file(library, heir, duplicate):
        return f"{heir.id} cannot be given its `{lacking[0]}`"
    return ""


def merge(library: Library, duplicates: Sequence[Note], heir: Note) -> None:
    """The heir is given everything first, so that being cut off loses nothing."""
    givers = [each for each in duplicates if _inherits_in_its_file(library, heir, each)]
    fields: dict[str, list[str] | bool] = {}
    for name in _INHERITED_LISTS:
        had = getattr(heir, name)
        new = [item for note in givers for item in getattr(note, name) if item not in had]
        if new:
            fields[name] = list(dict.fromkeys(had + new))
    if not heir.pinned and any(note.pinned for note in givers):
        fields["pinned"] = True
    if fields:
        library.edit(heir, fields)
    for duplicate in duplicates:
        in_file = [] if duplicate in givers else duplicate.cues
        add_own_cues(library, heir, in_file + library.annotation(duplicate).get("cues", []))
        _hand_on_missed_prompts(library, duplicate, heir)
        # The team, or another project, may have the duplicate and not the heir. And a note that is only replaced
        # goes on hiding what it supersedes.
        if duplicate.store is not heir.store or duplicate.supersedes:
            replace_with(library, duplicate, heir)
        else:
            forget(library, duplicate, "superseded")


def _hand_on_missed_prompts(library: Library, duplicate: Note, heir: Note) -> None:
    known = [said.prompt for said in feedback_on(library, heir)]
    for said in feedback_on(library, duplicate):
        if said.verdict == MISSED and said.prompt not in known:
            give_feedback(library, heir, MISSED, said.prompt)


def _inherits_in_its_file(library: Library, heir: Note, duplicate: Note) -> bool:
    """Never across stores: a private note's fields are not the team's, nor a repository's the user's own."""
    return heir.store is duplicate.store and library.may_edit(heir)
