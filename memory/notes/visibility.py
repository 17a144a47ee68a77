"""Which notes may be recalled, and what each is called. Both depend on the other notes."""

from __future__ import annotations

import os

from memory.notes.note import HIDDEN_STATUSES, Note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from memory.notes.annotations import Annotation
    from memory.notes.stores import Store

SHADOWED = "shadowed by this worktree's copy"


def standing_of(note: Note, annotation: Annotation) -> dict[str, Any]:
    """The facts that visibility depends on. Most notes have none."""
    status = note.status if note.status in HIDDEN_STATUSES else ""
    facts = {
        "status": annotation.get("status") or ("" if status in annotation.get("waived", ()) else status),
        "expires": note.expires,
        "supersedes": note.supersedes,
        "replaced_by": annotation.get("replaced_by"),
        "waived": annotation.get("waived"),
    }
    return {name: value for name, value in facts.items() if value}


class Standing:
    """`resolve_visibility` fills in `id`, and `hidden`: the reason, or "" for a live note."""

    __slots__ = ("expires", "hidden", "id", "path", "replaced_by", "store", "supersedes", "waived")

    def __init__(self, path: str, store: Store, facts: dict[str, Any] | None) -> None:
        facts = facts or {}
        self.path, self.store = path, store
        self.id = _as_id(path.rpartition(os.sep)[2].rpartition(".")[0])
        self.hidden: str = facts.get("status", "")
        self.expires: str = facts.get("expires", "")
        self.supersedes: list[str] = facts.get("supersedes", ())
        self.replaced_by: str = facts.get("replaced_by", "")
        # Reasons that `restore` has overruled.
        self.waived: list[str] = facts.get("waived", ())

    def hide(self, reason: str) -> None:
        if not self.hidden and reason not in self.waived:
            self.hidden = reason

    def qualified_id(self) -> str:
        label = os.path.basename(self.store.path) if self.store.scope == "other" else self.store.scope
        inner = self.path[len(self.store.path) :].rpartition(".")[0]
        return _as_id(label + inner.replace(os.sep, "/"))


def resolve_visibility(notes: list[Standing], today: str, key_of: Callable[[str], str]) -> None:
    namesakes: dict[str, list[Standing]] = {}
    for note in notes:
        namesakes.setdefault(note.id.lower(), []).append(note)
        if note.expires and note.expires < today:
            note.hide(f"expired on {note.expires}")
    clashes = [group for group in namesakes.values() if len(group) > 1]
    for group in clashes:
        _shadow_main_checkout(group)
    _hide_superseded(notes, namesakes)
    replaced = [note for note in notes if note.replaced_by]
    present = {key_of(note.path): note for note in notes} if replaced else {}
    for note in replaced:
        if note.replaced_by in present:
            note.hide(f"replaced by {present[note.replaced_by].id}")
    for group in clashes:
        _qualify(group)


def _shadow_main_checkout(namesakes: list[Standing]) -> None:
    in_project = [note for note in namesakes if note.store.scope == "project"]
    if any(note.store.writable for note in in_project):
        for note in in_project:
            if not note.store.writable:
                note.hidden, note.supersedes = SHADOWED, []


def _hide_superseded(notes: list[Standing], namesakes: dict[str, list[Standing]]) -> None:
    """A live note hides the whole chain behind it. Notes that supersede each other cancel out."""
    targets = {
        note: [target for name in note.supersedes for target in _named(name, note, namesakes)]
        for note in notes
        if note.supersedes
    }
    behind = {note: _reachable(note, targets) for note in targets}
    # The longest chain goes first, so that the reason names its head.
    for source in sorted((note for note in targets if not note.hidden), key=lambda note: -len(behind[note])):
        for target in behind[source]:
            if source not in behind.get(target, ()):
                target.hide(f"superseded by {source.id}")


def _named(reference: str, source: Standing, namesakes: dict[str, list[Standing]]) -> list[Standing]:
    """The notes that `source` may supersede under this id, file name or [[link]]."""
    name = _as_id(reference.strip("[] ")).lower().removesuffix(".md").removesuffix(".json")
    found = [
        note
        for note in namesakes.get(name.rpartition("/")[2], ())
        if note is not source and source.store.may_supersede(note.store)
    ]
    exact = [note for note in found if note.qualified_id().lower() == name]
    if exact or name.partition("/")[0] in ("project", "private", "global", "auto"):
        return exact
    return [note for note in found if note.store is source.store] or found


def _reachable(start: Standing, targets: dict[Standing, list[Standing]]) -> set[Standing]:
    seen: set[Standing] = set()
    frontier = [start]
    while frontier:
        for target in targets.get(frontier.pop(), ()):
            if target not in seen:
                seen.add(target)
                frontier.append(target)
    return seen


def _qualify(namesakes: list[Standing]) -> None:
    """The only live note of a name keeps the bare id; every other gets its store and folder."""
    contenders = [note for note in namesakes if note.hidden != SHADOWED]
    contenders = [note for note in contenders if not note.hidden] or contenders
    uses: dict[str, int] = {}
    for note in sorted(namesakes, key=lambda note: (note.hidden == SHADOWED, note.path)):
        if contenders != [note]:
            name = note.qualified_id()
            uses[name.lower()] = count = uses.get(name.lower(), 0) + 1
            note.id = name if count == 1 else f"{name}~{count}"


def _as_id(name: str) -> str:
    return "-".join(name.replace(":", " ").split()) or "-"
