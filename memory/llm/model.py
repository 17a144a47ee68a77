"""What a model is to the rest of the code: a function from a request to a reply."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from memory.errors import UserError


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
