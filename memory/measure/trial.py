"""The pipeline on a prompt that no hook has sent."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memory.claude.events import Event
from memory.library import Library
from memory.recall.context import Context
from memory.recall.pipeline import recall
from memory.recall.trace import Trace
from memory.recall.triggers import prompt

if TYPE_CHECKING:
    from memory.recall.pipeline import Judge


def try_prompt(text: str, library: Library, context: Context, judge: Judge | None = None) -> Trace:
    return recall(prompt.need, Event({"prompt": text}), library, context, judge)
