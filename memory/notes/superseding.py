"""Chains of `supersedes`, followed in time that grows with the number of links and no faster."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Node = TypeVar("Node")

_MOST_HEADS = 8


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
        heads = list(dict.fromkeys(inherited))[:_MOST_HEADS]
        hidden_by.update(dict.fromkeys(ring, heads))
        passed_on.update(dict.fromkeys(ring, [*heads, *filter(is_live, ring)][:_MOST_HEADS]))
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
