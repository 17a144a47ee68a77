"""The tools, as Claude sees them. Every word here may cost context in every conversation."""

from __future__ import annotations

from typing import Any, NamedTuple

Schema = dict[str, Any]

INSTRUCTIONS = (
    "The user's saved notes. Search them when earlier decisions or fixes may matter."
    " When the user says that a recalled note did not fit, or that one should have come, call feedback."
)


class Tool(NamedTuple):
    description: str
    required: dict[str, Schema]
    optional: dict[str, Schema]
    is_read_only: bool = False
    # The protocol calls a tool destructive unless it only adds, whether or not it can be undone.
    is_destructive: bool = False


def _text(description: str = "", longest: int = 2000) -> Schema:
    return {"type": "string", "maxLength": longest, **({"description": description} if description else {})}


def _texts(description: str) -> Schema:
    return {"type": "array", "items": {"type": "string"}, "maxItems": 50, "description": description}


_ID = _text("A note's id or path")
TOOLS = {
    "search": Tool(
        "Search the saved notes. Gives ids and first lines, weak matches too.",
        {"query": _text(longest=100_000)},
        {"limit": {"type": "integer", "minimum": 1, "maximum": 50}},
        is_read_only=True,
    ),
    "read": Tool(
        "Read a saved note, from any store.",
        {"id": _ID},
        {"offset": {"type": "integer", "minimum": 0}},
        is_read_only=True,
    ),
    "remember": Tool(
        "Save one lasting decision, correction, fix or constraint for later conversations.",
        {"text": _text("The fact, why it holds and when, clear without this conversation", 100_000)},
        {
            "name": _text("A few words"),
            "description": _text("The fact in one line"),
            "cues": _texts("Five lines the user might type when it applies, in other words"),
            "files": _texts("Paths or globs; the note is given when one is read or edited"),
            "before": _texts("Command prefixes, like 'git push'; it is given before one runs"),
            "pinned": {"type": "boolean", "description": "Given in every conversation; only for 'always' rules"},
            "supersedes": _texts("Ids of notes that this makes untrue"),
            "scope": {
                "type": "string",
                "enum": ["private", "global", "project"],
                "description": "private (default): this project; global: all projects; project: the team, through git",
            },
        },
    ),
    "forget": Tool(
        "Hide a note that is untrue or unwanted. Nothing is deleted.",
        {"id": _ID},
        {"undo": {"type": "boolean"}},
        is_destructive=True,
    ),
    "feedback": Tool(
        "Record the user's word that a note was wrong for a prompt, or missed. Changes recall for such prompts only.",
        {"id": _ID, "verdict": {"type": "string", "enum": ["wrong", "missed", "undo"]}},
        {"prompt": _text("The user's earlier prompt that this is about, word for word; not their complaint", 100_000)},
    ),
    "needing_cues": Tool(
        "The next notes that lack cues, and how to write them.",
        {},
        {"limit": {"type": "integer", "minimum": 1, "maximum": 25}},
        is_read_only=True,
    ),
    "save_cues": Tool(
        "Add cues to many notes at once.",
        {"cues": {"type": "object", "maxProperties": 200, "description": "Each note's id, with its list of cues"}},
        {},
    ),
}


def definition(name: str) -> dict[str, object]:
    tool = TOOLS[name]
    properties = {**tool.required, **tool.optional}
    return {
        "name": name,
        "description": tool.description,
        "inputSchema": {"type": "object", "properties": properties, "required": list(tool.required)},
        "annotations": {
            "readOnlyHint": tool.is_read_only,
            "destructiveHint": tool.is_destructive,
            "openWorldHint": False,
        },
    }
