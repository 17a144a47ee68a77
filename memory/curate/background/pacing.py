"""When a conversation is worth a call. What is put off is not lost: it is sent with what follows it."""

from __future__ import annotations

from memory.curate.background.backlog import Conversation
from memory.curate.excerpts import Excerpt
from memory.text.stem import stem
from memory.text.tokens import tokenize
from memory.text.words import COURTESIES, STEERING_WORDS

# An open conversation is captured this many times without a wait, and earns one more time with each gap.
BURST = 3
GAP_SECONDS = 600
# One that was killed never says that it has ended.
ABANDONED_SECONDS = 3600
# The subject words in one prompt, or else the characters in all, that may hold a fact. After the end, nothing more
# will come to share the call.
_ENOUGH_WHILE_OPEN = (3, 8000)
_ENOUGH_AT_THE_END = (1, 1000)
# A call that is cut off or times out may be billed all the same.
QUICK_TRIES = 3
SLOW_TRY_SECONDS = 86400


def is_over(conversation: Conversation, now: float) -> bool:
    return bool(conversation.has_ended) or now - conversation.seen_at > ABANDONED_SECONDS


def is_worth_a_call(conversation: Conversation, unread: list[Excerpt], now: float) -> bool:
    if is_over(conversation, now):
        return _says_enough(unread, *_ENOUGH_AT_THE_END)
    is_rested = not now < conversation.due_at <= now + GAP_SECONDS
    return len(unread) > 1 or (is_rested and _says_enough(unread, *_ENOUGH_WHILE_OPEN))


def next_due(conversation: Conversation, now: float) -> float:
    """After a capture at `now`."""
    return min(now, max(conversation.due_at, now - (BURST - 1) * GAP_SECONDS)) + GAP_SECONDS


def tries_at(conversation: Conversation, cursor: int) -> int:
    return conversation.tries if conversation.tried_from == cursor else 0


def keeps_failing(conversation: Conversation, cursor: int, now: float) -> bool:
    return tries_at(conversation, cursor) >= QUICK_TRIES and abs(now - conversation.tried_at) < SLOW_TRY_SECONDS


def _says_enough(unread: list[Excerpt], words: int, characters: int) -> bool:
    if sum(len(excerpt.text) for excerpt in unread) >= characters:
        return True
    small_talk = set(map(stem, STEERING_WORDS | COURTESIES))
    return any(len(set(tokenize(prompt)) - small_talk) >= words for excerpt in unread for prompt in excerpt.prompts)
