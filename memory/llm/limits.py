"""Limits on calls to a model: a command's cap and its retries."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Callable

from memory.llm.model import Model, ModelError, Reply, Request

RETRIES = 2
FIRST_WAIT = 0.5
# A longer wait means a spending cap or an outage, which a command should report and not sit out.
LONGEST_WAIT = 60.0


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


def with_retries(model: Model) -> Model:
    def call(request: Request) -> Reply:
        for attempt in range(RETRIES):
            try:
                return model(request)
            except ModelError as error:
                if error.retry_after is None or error.retry_after > LONGEST_WAIT:
                    raise
                time.sleep(error.retry_after or FIRST_WAIT * 2**attempt * random.uniform(0.75, 1))
        return model(request)

    return call
