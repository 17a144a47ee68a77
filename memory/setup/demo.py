"""A short conversation with the real hook, over the example notes, in a home that is thrown away."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from memory.errors import UserError
from memory.project import PROJECT_STORE
from memory.system.launching import hook_command

EXAMPLES = Path(__file__).with_name("examples")
# (what it shows, what Claude said before, the prompt)
_SCRIPT = (
    ("A hit", "", "the checkout tests fail around midnight on CI"),
    (
        "A follow-up",
        "They pass now. Next I would add a gift_message column to orders, with a migration. Shall I?",
        "yes, go ahead",
    ),
    ("A silence", "The migration is written.", "what is the difference between a list and a tuple?"),
)


@dataclass(frozen=True)
class Step:
    title: str
    claude_said: str
    prompt: str
    # What the user sees, and what Claude gets.
    message: str
    context: str
    milliseconds: int


def run_demo() -> list[Step]:
    with tempfile.TemporaryDirectory() as home:
        project, transcript = Path(home, "shop"), Path(home, "conversation.jsonl")
        shutil.copytree(EXAMPLES, project / PROJECT_STORE)
        (project / ".git").mkdir()
        # Windows cannot start Python without SYSTEMROOT.
        env = {"HOME": home, "USERPROFILE": home, "SYSTEMROOT": os.environ.get("SYSTEMROOT", "")}
        steps = []
        for title, claude_said, prompt in _SCRIPT:
            _append(transcript, "assistant", claude_said)
            event = {"session_id": "demo", "cwd": str(project), "transcript_path": str(transcript), "prompt": prompt}
            started = time.perf_counter()
            run = subprocess.run(
                hook_command("memory.recall.hook"), input=json.dumps(event).encode(), env=env, capture_output=True
            )
            taken = round((time.perf_counter() - started) * 1000)
            if run.stderr:
                raise UserError(f"the hook reported: {run.stderr.decode(errors='replace').strip()}")
            output = json.loads(run.stdout or "{}")
            context = output.get("hookSpecificOutput", {}).get("additionalContext", "")
            steps.append(Step(title, claude_said, prompt, output.get("systemMessage", ""), context, taken))
            _append(transcript, "user", prompt)
        return steps


def _append(transcript: Path, role: str, text: str) -> None:
    with transcript.open("a", encoding="utf-8") as file:
        file.write(json.dumps({"type": role, "message": {"role": role, "content": text}}) + "\n")
