"""Where every hook starts, and its error boundary: it exits 0, with JSON or nothing on stdout.

This module and those that it imports at the top run on Python 3.6, so that an old Python can be told that it is too
old. They load neither json nor sqlite3, since most tool events end here.
"""

import gc
import os
import sys

from memory.errors import UserError, warn
from memory.state import first_time
from memory.watch import is_idle, raw_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

MAX_INPUT_BYTES = 32_000_000
OLDEST_PYTHON = (3, 9)
HOOK = "memory.recall.hook"
PACKAGE_PARENT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
# None of the user's packages or Python variables, and UTF-8 whatever the locale.
PYTHON_OPTIONS = ("-I", "-S", "-X", "utf8")
# Given with -c, because Python exits 2 for a missing script, and Claude Code would then block the prompt.
_PROGRAM = (
    "import sys\n"
    "sys.path.append(sys.argv[1])\n"
    "try: from memory.entry import main\n"
    "except Exception as error: print('memory-recall: its files are missing or broken:', error, file=sys.stderr)\n"
    "else: main(sys.argv[2])"
)


def main(handler: str) -> "NoReturn":
    """Pass the event on stdin to `handle` in the named module, and print what it returns."""
    try:
        # Loading modules makes many objects and no garbage. Looking for some would cost about 5% of a prompt.
        gc.set_threshold(100_000)
        sys.stdout.write(_answer(handler))
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        # This also skips the interpreter's teardown, and any thread that still waits on the network.
        os._exit(0)


def hook_command(handler: str, python: str = sys.executable, package_parent: str = PACKAGE_PARENT) -> "list[str]":
    return [python, *PYTHON_OPTIONS, "-c", _PROGRAM, package_parent, handler]


def hook_settings(python: str, package_parent: str) -> "dict[str, list[dict[str, Any]]]":
    """The hooks, as hooks.json lists them and as `memory install` registers them."""

    def command(handler: str, timeout: int, **more: str) -> "list[dict[str, Any]]":
        args = hook_command(handler, python, package_parent)[1:]
        return [{"type": "command", "command": python, "args": args, "timeout": timeout, **more}]

    return {
        "UserPromptSubmit": [{"hooks": command(HOOK, 15, statusMessage="Choosing notes")}],
        # Read is the most frequent tool, and is never blocked.
        "PreToolUse": [{"matcher": "^(?!Read$)", "hooks": command(HOOK, 10)}],
        "PostToolBatch": [{"hooks": command(HOOK, 10)}],
        "SessionStart": [{"hooks": command(HOOK, 10)}],
        "SubagentStart": [{"hooks": command(HOOK, 10)}],
        "SessionEnd": [{"hooks": command("memory.curate.session_end", 5)}],
    }


def _answer(handler: str) -> str:
    try:
        if sys.version_info[:2] < OLDEST_PYTHON:
            raise UserError(f"needs Python 3.9 or later, but {sys.executable} is {sys.version.split()[0]}")
        # When the JavaScript module starts us, the event is the first line, and the model's replies follow it.
        read = sys.stdin.buffer.readline if os.environ.get("MEMORY_RECALL_DIALOGUE") else sys.stdin.buffer.read
        event = read(MAX_INPUT_BYTES + 1)
        # The module has run the hook for this prompt already, and left its answer here.
        session, _, answer = os.environ.get("MEMORY_RECALL_ANSWER", "").partition(" ")
        is_prompt = raw_field(event, "hook_event_name") == "UserPromptSubmit"
        if session and is_prompt and raw_field(event, "session_id") == session:
            return answer
        return "" if is_idle(event) else _handle(handler, event)
    except (UserError, ImportError) as error:
        return _notice(str(error))
    except Exception as error:
        import traceback

        # The message is left out, since it may quote a prompt or a key.
        place = traceback.extract_tb(error.__traceback__)[-1]
        cause = getattr(error, "strerror", None) or type(error).__name__
        return _notice(f"failed with {cause} at {place.filename}:{place.lineno}")


def _handle(handler: str, event: bytes) -> str:
    import json

    from memory.files import parse_json

    try:
        if len(event) > MAX_INPUT_BYTES:
            raise UserError(f"it has more than {MAX_INPUT_BYTES:,} bytes")
        payload = parse_json(event.decode("utf-8", "replace"))
        if not isinstance(payload, dict):
            raise UserError("it is not a JSON object")
    except UserError as error:
        # The user cannot fix this, so it gets no line on screen.
        warn(f"skipped the hook's input: {error}")
        return ""
    output = __import__(handler, fromlist=["handle"]).handle(payload)
    return json.dumps(output) if output else ""


def _notice(cause: str) -> str:
    import json

    warn(cause)
    return json.dumps({"systemMessage": f"memory-recall is not running: {cause}"}) if first_time(cause) else ""
