"""What the toolkit's functions share: connecting to a model, recording each call, and running calls in parallel."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from memory.config import load_config
from memory.errors import UserError
from memory.llm.connect import connect as connect_once
from memory.llm.limits import Meter, with_retries
from memory.llm.model import Model, ModelError, Reply, Request
from memory.project import find_project

TIMEOUT_SECONDS = 120.0
WORKERS = 4
MAX_TEXT_CHARS = 200_000

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Call:
    model: str
    input_tokens: int
    output_tokens: int
    seconds: float
    error: str = ""


def connect(name: str = "", *, timeout: float = TIMEOUT_SECONDS, meter: Meter | None = None) -> Model:
    """A model from the user's config, with retries: one of `models`, a model id, or else the relevance judge's."""
    model = connect_once(load_config(find_project(os.getcwd())), name, timeout)
    return with_retries(meter.metered(model) if meter else model)


def recorded(model: Model, calls: list[Call]) -> Model:
    """The same model, which also appends each call to `calls`, whether or not it fails."""

    def call(request: Request) -> Reply:
        started, reply, failure = time.monotonic(), Reply(""), ""
        try:
            reply = model(request)
            return reply
        except ModelError as error:
            reply, failure = error.paid or reply, str(error)
            raise
        finally:
            seconds = round(time.monotonic() - started, 3)
            calls.append(Call(reply.model, reply.input_tokens, reply.output_tokens, seconds, failure))

    return call


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], workers: int) -> list[Result | UserError]:
    """The results in the items' order, with the error in the place of each that failed."""

    def attempt(item: Item) -> Result | UserError:
        try:
            return work(item)
        except UserError as error:
            return error

    pool = ThreadPoolExecutor(workers)
    try:
        return list(pool.map(attempt, items))
    finally:
        # After Ctrl-C, calls that have not started must not be paid for.
        pool.shutdown(wait=False, cancel_futures=True)


def require_text(text: str, what: str) -> None:
    if not text.strip():
        raise UserError(f"{what} is empty")
    if len(text) > MAX_TEXT_CHARS:
        raise UserError(f"{what} is longer than the limit of {MAX_TEXT_CHARS:,} characters")
