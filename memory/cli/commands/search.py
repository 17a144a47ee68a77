"""memory search"""

from __future__ import annotations

from argparse import ArgumentParser

from memory.claude.prompts import MAX_TURN_CHARS
from memory.cli.arguments import Args, open_stores, positive, typed_text
from memory.cli.output import emit, note_json, table
from memory.recall.prompt_query import weighted_query
from memory.text.strings import head_and_tail


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("query", nargs="+", help="plain words, or - for standard input")
    parser.add_argument("--limit", type=positive, default=10, metavar="N", help="default: %(default)s")


def run(args: Args) -> None:
    """Find the notes that match some words.

    Weak matches are listed too. `memory why WORDS` shows which Claude would get.
    """
    query = weighted_query(head_and_tail(typed_text(args.query), MAX_TURN_CHARS))
    _, found = open_stores().search(query, args.limit)
    data = [{**note_json(entry), "score": round(match.score, 3)} for entry, match in found]
    rows = [(match.score, entry.id, entry.store.scope, entry.summary) for entry, match in found]
    emit(args.json, data, table(("score", "id", "scope", "description"), rows) if rows else ["No note matches."])
