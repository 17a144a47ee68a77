"""Which notes may be recalled, and what each is called. Both depend on the other notes."""

from __future__ import annotations

import os
from itertools import islice

from memory.notes.note import key_of
from memory.notes.reasons import HIDDEN_STATUSES, SHADOWED, SPLIT, Reason
from memory.notes.stores import SCOPES
from memory.notes.superseding import superseders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from memory.notes.annotations import Annotation
    from memory.notes.note import Note
    from memory.notes.stores import Store

# These keep a web of `supersedes` from stalling a prompt. The user's own notes are counted first.
MAX_SUPERSEDES = 50
MAX_SUPERSEDES_IN_ALL = 20_000
_MOST_NAMESAKES = 20


def standing_of(note: Note, annotation: Annotation) -> dict[str, Any]:
    """The facts that visibility depends on. Most notes have none."""
    facts = {
        "forgotten_as": annotation.get("status"),
        "status": note.status if note.status in HIDDEN_STATUSES else "",
        "hidden_reason": note.hidden_reason,
        "is_log": note.is_log,
        "expires": note.expires,
        "supersedes": [name[:300] for name in note.supersedes[:MAX_SUPERSEDES]],
        "replaced_by": annotation.get("replaced_by"),
        "waived": annotation.get("waived"),
    }
    return {name: value for name, value in facts.items() if value}


class Standing:
    """`resolve_visibility` fills in `id`, and `hidden`, which stays None for a live note."""

    __slots__ = ("anchor", "facts", "hidden", "id", "path", "replaces", "store")

    def __init__(self, path: str, anchor: str, store: Store, facts: dict[str, Any]) -> None:
        self.path, self.anchor, self.store, self.facts = path, anchor, store, facts
        self.id = _as_id(key_of(path.rpartition(os.sep)[2].rpartition(".")[0], anchor))
        self.hidden: Reason | None = None
        # The notes whose triggers it may inherit.
        self.replaces: tuple[Standing, ...] = ()

    def hide(self, kind: str, detail: str = "") -> None:
        """The first reason stands, unless `restore` has overruled it."""
        if not self.hidden and [kind, detail] not in self.facts.get("waived", ()):
            self.hidden = Reason(kind, detail)

    def qualified_id(self) -> str:
        folder = os.path.dirname(self.path) if self.path == self.store.path else self.store.path
        label = os.path.basename(folder) if self.store.scope == "other" else self.store.scope
        if self.store.is_package:
            label = os.path.basename(os.path.dirname(folder))
        inner = self.path[len(folder) :].rpartition(".")[0]
        return _as_id(key_of(label + inner.replace(os.sep, "/"), self.anchor))


def resolve_visibility(notes: list[Standing], today: str, in_main_checkout: Callable[[str], str]) -> None:
    notes = sorted(notes, key=lambda note: note.store.from_repository)
    namesakes: dict[str, list[Standing]] = {}
    for note in notes:
        namesakes.setdefault(note.id.lower(), []).append(note)
        if note.facts:
            _hide_on_its_own_account(note, today)
    clashes = [group for group in namesakes.values() if len(group) > 1]
    for group in clashes:
        _shadow_main_checkout(group)
    _hide_superseded(notes, namesakes)
    replaced = [note for note in notes if "replaced_by" in note.facts]
    present = {key_of(in_main_checkout(note.path), note.anchor): note for note in notes} if replaced else {}
    for note in replaced:
        if note.facts["replaced_by"] in present:
            note.hide("replaced", present[note.facts["replaced_by"]].id)
            present[note.facts["replaced_by"]].replaces += (note,)
    logs = {note.path: note for note in notes if "is_log" in note.facts}
    _hide_with_their_logs(notes, logs)
    for group in clashes:
        _qualify(group)
    for log in logs.values():
        log.hidden = log.hidden or SPLIT


def referenced_id(reference: str) -> str:
    """The id in a value of `supersedes`, which may be a file's name, a [[wiki|link]] or a [Markdown](link.md)."""
    name = reference.rpartition("](")[2].rstrip(")") if "](" in reference else reference.partition("|")[0]
    name, _, anchor = name.strip("[] ").removeprefix("./").lower().partition("#")
    return _as_id(key_of(name.strip().removesuffix(".md").removesuffix(".mdc").removesuffix(".json"), anchor))


def _hide_on_its_own_account(note: Standing, today: str) -> None:
    if "forgotten_as" in note.facts:
        note.hidden = Reason("status", note.facts["forgotten_as"])
    if "status" in note.facts:
        note.hide("status", note.facts["status"])
    if "hidden_reason" in note.facts:
        note.hide(note.facts["hidden_reason"])
    if note.facts.get("expires", today) < today:
        note.hide("expired", note.facts["expires"])


def _shadow_main_checkout(namesakes: list[Standing]) -> None:
    stores = {note.store.path for note in namesakes}
    for note in namesakes:
        if note.store.shadowed_by in stores:
            note.hidden, note.facts = SHADOWED, {}


def _hide_with_their_logs(notes: list[Standing], logs: dict[str, Standing]) -> None:
    for note in notes if logs else ():
        if note.anchor and (reason := logs[note.path].hidden):
            note.hide(*reason)


def hide_copies(copies: list[Standing], is_titled: bool) -> None:
    """Of identical notes, the user's own stays. One that another supersedes takes its copies with it."""
    ids = {note.id for note in copies}
    counting = [note for note in copies if not note.hidden or _is_superseded_by_another(note.hidden, ids)]
    counting.sort(key=lambda note: (note.store.from_repository, SCOPES.index(note.store.scope), len(note.id), note.id))
    for note in counting[1:]:
        # Within a store the name of a file with no title is part of what it says, as with staging.md.
        if is_titled or note.store is not counting[0].store:
            note.hide("copy", counting[0].id)


def _is_superseded_by_another(reason: Reason, ids: set[str]) -> bool:
    return reason.kind == "superseded" and reason.detail not in ids


def _hide_superseded(notes: list[Standing], namesakes: dict[str, list[Standing]]) -> None:
    references = ((note, name) for note in notes for name in note.facts.get("supersedes", ()))
    targets: dict[Standing, list[Standing]] = {}
    for note, name in islice(references, MAX_SUPERSEDES_IN_ALL):
        targets.setdefault(note, []).extend(_named(referenced_id(name), note, namesakes))
    for note, heads in superseders(targets, lambda note: not note.hidden).items():
        for head in heads:
            note.hide("superseded", head.id)
            head.replaces += (note,)


def _named(name: str, source: Standing, namesakes: dict[str, list[Standing]]) -> list[Standing]:
    """The notes that `source` may supersede under this name. What follows a "#" may be only a heading."""
    bare = name.rpartition("/")[2]
    # In a log it was an entry, and one that is gone must not take the others with it.
    files = namesakes.get(bare.partition("#")[0], [])[:_MOST_NAMESAKES]
    called_so = (
        namesakes.get(bare, [])[:_MOST_NAMESAKES]
        or namesakes.get(bare[:-9] if "#" in bare else "", [])
        or [note for note in files if "is_log" not in note.facts]
    )
    found = [note for note in called_so if note is not source and source.store.may_supersede(note.store)]
    exact = [note for note in found if note.qualified_id().lower() == name] if "/" in name else []
    if exact or ("/" in name and name.partition("/")[0] in SCOPES):
        return exact
    return [note for note in found if note.store is source.store] or found


def _qualify(namesakes: list[Standing]) -> None:
    """The only live note of a name keeps the bare id; every other gets its store and folder."""
    contenders = [note for note in namesakes if note.hidden != SHADOWED]
    contenders = [note for note in contenders if not note.hidden] or contenders
    uses: dict[str, int] = {}
    for note in sorted(namesakes, key=lambda note: (note.hidden == SHADOWED, note.store.from_repository, note.path)):
        if contenders != [note]:
            name = note.qualified_id()
            uses[name.lower()] = count = uses.get(name.lower(), 0) + 1
            note.id = name if count == 1 else f"{name}~{count}"


def _as_id(name: str) -> str:
    return "-".join(name.replace(":", " ").split()) or "-"
