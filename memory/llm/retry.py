"""Bounded retries, for commands. The hook never retries."""

from __future__ import annotations

import random
import time

from memory.llm.model import Model, ModelError, Reply, Request

RETRIES = 2
FIRST_WAIT = 0.5
# A longer wait means a spending cap or an outage, which a command should report and not sit out.
LONGEST_WAIT = 60.0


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
