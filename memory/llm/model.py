"""What a model is to the rest of the code: a function from a request to a reply."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from memory.errors import UserError

# Dollars per million tokens in and out, from Anthropic's price list of December 2026.
_PRICES = {"claude-haiku-5-5": (0.10, 0.50), "claude-haiku-4-5": (1.0, 5.0)}


class Request(NamedTuple):
    system: str
    user: str
    max_tokens: int


class Reply(NamedTuple):
    text: str
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


Model = Callable[[Request], Reply]


class ModelError(UserError):
    """A call that gave no usable answer. `kind` is a short label that can be counted, such as "timeout"."""

    def __init__(self, kind: str, message: str, *, retry_after: float | None = None, paid: Reply | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        # The seconds to wait before another attempt; None when one would not help.
        self.retry_after = retry_after
        # A refused or cut-off reply is billed all the same.
        self.paid = paid

    @property
    def is_about_the_reply(self) -> bool:
        """The model was reached, so a different request may well succeed."""
        return self.kind in ("unreadable", "refusal", "cut off")


def dollars(model: str, tokens_in: int, tokens_out: int) -> float | None:
    """None for a model whose price is not known."""
    for known, (price_in, price_out) in _PRICES.items():
        if model.startswith(known):
            return (tokens_in * price_in + tokens_out * price_out) / 1e6
    return None


def token_counts(usage: object) -> tuple[int, int]:
    """In and out, from a reply's `usage` in either wire format. A count that is missing or absurd is 0."""
    counts = usage if isinstance(usage, dict) else {}
    sane = {name: count for name, count in counts.items() if type(count) is int and 0 <= count < 2**31}
    tokens_in = sane.get("input_tokens", sane.get("prompt_tokens", 0))
    return tokens_in, sane.get("output_tokens", sane.get("completion_tokens", 0))
