"""From a prompt, a task or a failure to its query, and from the query to its candidates."""

from __future__ import annotations

from collections import namedtuple

from memory.index.query import Query
from memory.recall import gate, searching
from memory.recall.prompt_query import HISTORY_TURNS, query_for
from memory.text.locators import without_locators

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from memory.claude.transcript import Turn
    from memory.library import Library

RECENT_TURNS = HISTORY_TURNS
COMMAND_CHARS = 200
COMMAND_WEIGHT = 0.5

# `terms` are those searched for, each with its strength. The candidates come best first.
Found = namedtuple("Found", "query terms candidates")


def query_for_prompt(prompt: str, turns: list[Turn], terminal: str = "") -> Query:
    query, uses_turns = query_for(prompt, turns, terminal)
    query.uses_turns = uses_turns
    return query


def query_for_failure(command: str, output: str) -> Query:
    from memory.text.error_output import telling_lines

    query = Query(without_locators("\n".join(telling_lines(output))))
    if query.weights:
        query.add(without_locators(command[:COMMAND_CHARS]), COMMAND_WEIGHT)
    return query


def search(query: Query, library: Library, pool_size: int = 0, seen: Collection[str] = ()) -> Found:
    """Enough candidates for the gate, and for a pool of this size once the `seen` versions are left out."""
    if not query.weights:
        return Found(query, {}, [])
    depth = max(pool_size, gate.DEPTH, library.config["retrieval.max_inject"] + library.config["retrieval.max_hints"])
    return Found(query, *searching.search(query, library, depth, seen))
