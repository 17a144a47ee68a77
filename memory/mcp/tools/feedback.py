from __future__ import annotations

from memory.curate.feedback import EFFECTS, give_feedback, last_prompt, undo_feedback
from memory.library import Library
from memory.mcp.quoting import as_text


def run(library: Library, id: str, verdict: str, prompt: str = "") -> str:
    entry = library.find_one(id)
    if verdict == "undo":
        said = undo_feedback(library, entry, prompt)
        return as_text(f"Took back that {entry.id} was {said.verdict} for: {said.prompt}")
    said = give_feedback(library, entry, verdict, prompt or last_prompt(library, entry, verdict, through_claude=True))
    return as_text(f"{entry.id} {EFFECTS[verdict]}: {said.prompt}")
