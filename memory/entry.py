"""The hooks' error boundary: whatever happens, exit 0 with JSON or nothing on stdout. Runs on Python 3.6 and up."""

import gc
import os
import sys

from memory.errors import UserError, warn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

MAX_INPUT_BYTES = 32_000_000
OLDEST_PYTHON = (3, 9)


def serve(handler: str, registration: str = "plugin") -> "NoReturn":
    """Pass the event on stdin to `handle` in the named module, and print what it returns.

    A module with an `is_idle` is first asked whether the raw event is worth parsing. One with `IS_DIALOGUE`
    gets the first line as its event, and reads the rest itself.
    """
    try:
        # Loading modules makes many objects and no garbage, and looking for some would cost about 5% of a prompt.
        gc.set_threshold(100_000)
        output = _handle(handler, registration)
        if output:
            import json

            sys.stdout.write(json.dumps(output))
            sys.stdout.flush()
        sys.stderr.flush()
    finally:
        # Also spares the prompt the interpreter's teardown, and any thread that still waits on the network.
        os._exit(0)


def _handle(handler: str, registration: str) -> object:
    try:
        if sys.version_info[:2] < OLDEST_PYTHON:
            raise UserError(f"needs Python 3.9 or later, but {sys.executable} is {sys.version.split()[0]}")
        __import__(handler)
        module = sys.modules[handler]
        read = sys.stdin.buffer.readline if hasattr(module, "IS_DIALOGUE") else sys.stdin.buffer.read
        data = read(MAX_INPUT_BYTES + 1)
        if hasattr(module, "is_idle") and module.is_idle(data):
            return None
        return module.handle(_parsed(data), registration)
    except _BadEvent as error:
        warn(str(error))
        return None
    except (UserError, ImportError) as error:
        return _notice(str(error))
    except Exception as error:
        import traceback

        # The message is left out: it may quote a prompt or a key.
        place = traceback.extract_tb(error.__traceback__)[-1]
        cause = getattr(error, "strerror", None) or type(error).__name__
        return _notice(f"failed with {cause} at {place.filename}:{place.lineno}")


class _BadEvent(Exception):
    """Nothing that the user could mend, so it gets no notice."""


def _parsed(data: bytes) -> "dict[str, Any]":
    import json

    if len(data) > MAX_INPUT_BYTES:
        raise _BadEvent(f"skipped a prompt of more than {MAX_INPUT_BYTES:,} bytes")
    try:
        event = json.loads(data.decode("utf-8", "replace"))
    except (ValueError, RecursionError) as error:
        raise _BadEvent(f"the hook's input is not JSON: {error}") from None
    if not isinstance(event, dict):
        raise _BadEvent("the hook's input is not a JSON object")
    return event


def _notice(cause: str) -> object:
    warn(cause)
    from memory.state import first_time

    return {"systemMessage": f"memory-recall is not running: {cause}"} if first_time(cause) else None
