"""Which notes may be recalled, and what each is called. Both depend on the other notes."""

from __future__ import annotations

import os
import re
from itertools import islice

from memory.notes.annotations import sealed
from memory.notes.note import HIDDEN_STATUSES, MARKDOWN_ENDINGS, SHADOWED, SPLIT, Reason, key_of
from memory.notes.stores import SCOPES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from memory.notes.annotations import Annotation
    from memory.notes.note import Note
    from memory.notes.stores import Store

    Node = TypeVar("Node")

# These keep a web of `supersedes` from stalling a prompt. The user's own notes are counted first.
MAX_SUPERSEDES = 50
MAX_SUPERSEDES_IN_ALL = 20_000
_MAX_NAMESAKES = 20
_MAX_SUCCESSORS = 8


def standing_of(note: Note, annotation: Annotation) -> dict[str, Any]:
    """The facts that visibility depends on. Most files' notes have none."""
    facts = {
        "forgotten_as": annotation.get("status"),
        "status": note.status if note.status in HIDDEN_STATUSES else "",
        "hidden_reason": note.hidden_reason,
        "is_log": note.is_log,
        "former_anchors": note.former_anchors,
        "checksum": note.text_checksum if note.anchor else "",
        "sets_triggers": note.sets_triggers or bool(note.cleared_triggers),
        "expires": note.expires,
        "supersedes": [name[:300] for name in note.supersedes[:MAX_SUPERSEDES]],
        "replaced_by": annotation.get("replaced_by"),
        "waived": annotation.get("waived"),
    }
    return {name: value for name, value in facts.items() if value}


class Standing:
    """What decides one note's visibility. `resolve_visibility` fills in `id`, `hidden` and `replaces`."""

    __slots__ = ("anchor", "facts", "hidden", "id", "path", "replaces", "store")

    def __init__(self, path: str, anchor: str, store: Store, facts: dict[str, Any]) -> None:
        self.path, self.anchor, self.store, self.facts = path, anchor, store, facts
        self.id = _as_id(key_of(path.rpartition(os.sep)[2].rpartition(".")[0], anchor))
        self.hidden: Reason | None = None
        # The notes whose triggers it may inherit.
        self.replaces: tuple[Standing, ...] = ()

    def hide(self, kind: str, detail: str = "") -> None:
        """The first reason counts, unless `restore` has overruled it."""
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
            _hide_by_own_facts(note, today)
    clashes = [group for group in namesakes.values() if len(group) > 1]
    for group in clashes:
        _shadow_main_checkout(group)
    replaced = _hide_superseded(notes, namesakes)
    for note, successor in _hide_replaced(notes, in_main_checkout):
        replaced.setdefault(successor, []).append(note)
    logs = {note.path: note for note in notes if "is_log" in note.facts}
    for note in notes:
        if note.anchor and (reason := logs[note.path].hidden):
            note.hide(*reason)
    _find_trigger_sources(replaced)
    for group in clashes:
        _qualify(group)
    for log in logs.values():
        log.hidden = log.hidden or SPLIT


def referenced_id(reference: str) -> str:
    """The id in a value of `supersedes`, which may be a file's name, a [[wiki|link]] or a [Markdown](link.md)."""
    name = reference.rpartition("](")[2].rstrip(")") if "](" in reference else reference.partition("|")[0]
    name, _, anchor = name.strip("[] ").removeprefix("./").lower().partition("#")
    stem, ending = os.path.splitext(name.strip())
    return _as_id(key_of(stem if ending in (*MARKDOWN_ENDINGS, ".json") else stem + ending, anchor.partition("@")[0]))


def _hide_by_own_facts(note: Standing, today: str) -> None:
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
            note.hidden, note.facts = SHADOWED, {"is_log": True} if "is_log" in note.facts else {}


def _hide_replaced(notes: list[Standing], in_main_checkout: Callable[[str], str]) -> list[tuple[Standing, Standing]]:
    """Returns each such note with its successor."""
    replaced = [note for note in notes if "replaced_by" in note.facts]
    present = {
        sealed(key_of(in_main_checkout(note.path), anchor)): note
        for note in (notes if replaced else ())
        if note.hidden != SHADOWED
        for anchor in (*note.facts.get("former_anchors", ())[:1], note.anchor)
    }
    pairs = [(note, present[note.facts["replaced_by"]]) for note in replaced if note.facts["replaced_by"] in present]
    for note, successor in pairs:
        note.hide("replaced", successor.id)
    return pairs


def _find_trigger_sources(replaced: dict[Standing, list[Standing]]) -> None:
    """Follow each chain back from its live head, as far as the first note that set its own triggers."""
    heirs: dict[Standing, int] = {}
    for head in replaced:
        waiting = [] if head.hidden else list(replaced[head])
        sources: dict[Standing, None] = {}
        for note in waiting:
            if note.hidden and note not in sources and heirs.get(note, 0) < _MAX_SUCCESSORS:
                sources[note], heirs[note] = None, heirs.get(note, 0) + 1
                waiting += () if "sets_triggers" in note.facts else replaced.get(note, ())
        head.replaces = tuple(sources)


def hide_copies(copies: list[Standing], is_titled: bool) -> None:
    """Of identical notes, the user's own stays. One that another supersedes takes its copies with it."""
    ids = {note.id for note in copies}
    counting = [note for note in copies if not note.hidden or _is_superseded_by_another(note.hidden, ids)]
    counting.sort(key=lambda note: (note.store.from_repository, SCOPES.index(note.store.scope), len(note.id), note.id))
    for note in counting[1:]:
        # In one store, untitled files such as staging.md and production.md differ by their names.
        if is_titled or note.store is not counting[0].store:
            note.hide("copy", counting[0].id)


def _is_superseded_by_another(reason: Reason, ids: set[str]) -> bool:
    return reason.kind == "superseded" and reason.detail not in ids


def _hide_superseded(notes: list[Standing], by_id: dict[str, list[Standing]]) -> dict[Standing, list[Standing]]:
    """Returns the notes that each note names in `supersedes`."""
    all_references = ((note, name) for note in notes for name in note.facts.get("supersedes", ()))
    references = list(islice(all_references, MAX_SUPERSEDES_IN_ALL))
    aliases = _aliases(notes) if any("#" in name for _, name in references) else {}
    targets: dict[Standing, list[Standing]] = {}
    for note, reference in references:
        targets.setdefault(note, []).extend(_targets(reference, note, by_id, aliases))
    for note, heads in superseders(targets, lambda note: not note.hidden).items():
        for head in heads:
            note.hide("superseded", head.id)
    return targets


def _aliases(notes: list[Standing]) -> dict[str, list[Standing]]:
    """The entries of logs, by `log@checksum` and by each id that they may have had."""
    aliases: dict[str, list[Standing]] = {}
    for note in notes:
        if "checksum" in note.facts:
            log = note.id.lower().rpartition("#")[0]
            aliases.setdefault(f"{log}@{note.facts['checksum']}", []).append(note)
            for anchor in note.facts.get("former_anchors", ()):
                aliases.setdefault(f"{log}#{anchor}", []).append(note)
    return aliases


def _targets(
    reference: str, source: Standing, by_id: dict[str, list[Standing]], aliases: dict[str, list[Standing]]
) -> list[Standing]:
    """The notes that `source` supersedes by this reference."""
    name = referenced_id(reference)
    bare = name.rpartition("/")[2]
    file, _, anchor = bare.partition("#")
    named = (
        aliases.get(f"{file}@{reference.rpartition('@')[2]}")
        or by_id.get(bare)
        or aliases.get(bare)
        # An entry loses the checksum in its anchor when its namesake goes.
        or (by_id.get(bare[:-9]) if re.search(r"-[0-9a-f]{8}$", anchor) else None)
        # In a note that is not a log, what follows the "#" is only a heading.
        or [note for note in by_id.get(file, ())[:_MAX_NAMESAKES] if "is_log" not in note.facts]
    )
    found = [note for note in named[:_MAX_NAMESAKES] if note is not source and source.store.may_supersede(note.store)]
    if "/" in name:
        exact = [note for note in found if note.qualified_id().lower().partition("#")[0] == name.partition("#")[0]]
        if exact or name.partition("/")[0] in SCOPES:
            return exact
    return [note for note in found if note.store is source.store] or found


def superseders(targets: dict[Node, list[Node]], is_live: Callable[[Node], bool]) -> dict[Node, list[Node]]:
    """For each note, the live notes that hide it, the head of its chain first.

    A live note hides the whole chain behind it. Notes that supersede each other, in a ring of any size, cancel out.
    """
    sources: dict[Node, list[Node]] = {}
    for source, older in targets.items():
        for target in older:
            sources.setdefault(target, []).append(source)
    hidden_by: dict[Node, list[Node]] = {}
    passed_on: dict[Node, list[Node]] = {}
    placed: set[Node] = set()
    # Kosaraju's algorithm: this finds each ring, or lone note, after all that lead to it.
    for start in reversed(_depth_first(list(targets), targets, set())):
        ring = _depth_first([start], sources, placed)
        inherited = (head for note in ring for source in sources.get(note, ()) for head in passed_on.get(source, ()))
        heads = list(dict.fromkeys(inherited))[:_MAX_SUCCESSORS]
        hidden_by.update(dict.fromkeys(ring, heads))
        passed_on.update(dict.fromkeys(ring, [*heads, *filter(is_live, ring)][:_MAX_SUCCESSORS]))
    return hidden_by


def _depth_first(starts: list[Node], links: dict[Node, list[Node]], seen: set[Node]) -> list[Node]:
    """The nodes not yet seen that can be reached, each after all that it leads to."""
    finished, path, unvisited = [], [], [iter(starts)]
    while unvisited:
        for node in unvisited[-1]:
            if node not in seen:
                seen.add(node)
                path.append(node)
                unvisited.append(iter(links.get(node, ())))
                break
        else:
            unvisited.pop()
            if path:
                finished.append(path.pop())
    return finished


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
