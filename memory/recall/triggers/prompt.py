"""The user has typed a prompt."""

from __future__ import annotations

from memory.claude.prompts import terminal_text, users_words
from memory.recall import gate
from memory.recall.need import Need
from memory.recall.prompt_query import query_for
from memory.text.secrets import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.claude.events import Event
    from memory.library import Library
    from memory.recall.context import Context


def need(event: Event, library: Library, context: Context) -> Need:
    words = redact(users_words(event.prompt))
    if not words:
        return Need("prompt", skipped="it is empty, a machine's, or one of our own skills")
    query, used_history = query_for(words, context, redact(terminal_text(event.prompt)))
    return Need("prompt", words, query=query, rate=gate.rate, used_history=used_history, judge_seed=event.prompt)
