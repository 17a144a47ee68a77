"""Time what the plugin adds to a prompt in the real Claude Code: with the judge off, and on the client transport.

Three sessions take turns, so that a busy machine slows all of them: one without the plugin, and one for each setting.
A prompt's time runs from sending it until Claude's own request reaches the mock. The mock judge answers at once and
keeps nothing, so the model's own time is left out.
It needs the tests' Python, and the Claude Code that .ci/run installs.
"""

import argparse
import contextlib
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tests.benchmarks.speed import Writer
from tests.support.client import Client
from tests.support.mock_api import MockApi
from tests.support.sandbox import Sandbox

WARM_UP_PROMPTS = 3
SETTINGS = ("no plugin", "judge off", "judge on")


@contextlib.contextmanager
def timed_session(setting, notes):
    """Yields a function that sends a prompt, and returns its milliseconds."""
    with tempfile.TemporaryDirectory() as root, MockApi() as api:
        box, writer, arrivals = Sandbox(Path(root).resolve()), Writer(), []
        for number in range(notes):
            path = box.note(f"note-{number}", writer.text(10), writer.text(150))
            # A file that has just changed is read again at each prompt.
            os.utime(path, (time.time() - 3600,) * 2)
        box.configure({"retrieval": {"judge": {"enabled": setting == "judge on"}}})
        os.environ.clear()
        os.environ.update(box.base_environment)
        client = Client(box, api)
        if setting == "no plugin":
            client.flags = []

        def answer(request):
            if request.candidates:
                return {"keep": []}
            arrivals.append(time.perf_counter())
            return "Done."

        def time_prompt(prompt):
            api.requests.clear()
            started = time.perf_counter()
            say(prompt)
            assert any(request.candidates for request in api.requests) == (setting == "judge on")
            return (arrivals[-1] - started) * 1000

        api.answer(answer)
        with client.conversation() as say:
            yield time_prompt


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("notes", type=int, nargs="?", default=100)
    parser.add_argument("--prompts", type=int, default=30)
    args = parser.parse_args()
    writer, rounds = Writer(), []
    with contextlib.ExitStack() as stack:
        sessions = [stack.enter_context(timed_session(setting, args.notes)) for setting in SETTINGS]
        for _ in range(WARM_UP_PROMPTS + args.prompts):
            prompt = writer.text(12)
            rounds.append([time_prompt(prompt) for time_prompt in sessions])
    off, on = (statistics.median(times[at] - times[0] for times in rounds[WARM_UP_PROMPTS:]) for at in (1, 2))
    print(f"{args.notes} notes: adds {off:.0f} ms with the judge off, {on:.0f} ms with it on ({on / off:.2f}x)")


if __name__ == "__main__":
    main()
