"""Counting a command's calls and tokens, and holding it to its cap."""

from __future__ import annotations

import threading
from collections.abc import Callable

from memory.llm.model import Model, ModelError, Reply, Request


class Meter:
    """One meter may serve several models and threads. `on_call` is told the count after each call."""

    def __init__(self, max_calls: int, on_call: Callable[[int], None] = lambda count: None) -> None:
        self.max_calls, self._on_call = max_calls, on_call
        self.calls = self.input_tokens = self.output_tokens = 0
        self._lock = threading.Lock()

    def metered(self, model: Model) -> Model:
        def call(request: Request) -> Reply:
            with self._lock:
                if self.calls >= self.max_calls:
                    raise ModelError("cap", f"the cap of {self.max_calls} calls is reached; raise it with --max-calls")
                self.calls += 1
            try:
                reply = model(request)
            except ModelError as error:
                self._count(error.paid or Reply(""))
                raise
            self._count(reply)
            return reply

        return call

    def usage(self) -> dict[str, int]:
        return {"calls": self.calls, "input_tokens": self.input_tokens, "output_tokens": self.output_tokens}

    def _count(self, reply: Reply) -> None:
        with self._lock:
            self.input_tokens += reply.input_tokens
            self.output_tokens += reply.output_tokens
            self._on_call(self.calls)
