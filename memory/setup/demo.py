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
from typing import Any

from memory.errors import UserError
from memory.project import PROJECT_STORE
from memory.system.launching import hook_command

EXAMPLES = Path(__file__).parent.with_name("examples")
_TOO_MANY_CLIENTS = "Exit code 1\npsycopg.OperationalError: FATAL: sorry, too many clients already"
# (what it shows, what Claude said before, the event)
_SCRIPT: tuple[tuple[str, str, dict[str, Any]], ...] = (
    ("A hit", "", {"prompt": "the checkout tests fail around midnight on CI"}),
    (
        "A follow-up",
        "They pass now. Next I would add a gift_message column to orders, with a migration. Shall I?",
        {"prompt": "yes, go ahead"},
    ),
    ("A silence", "The migration is written.", {"prompt": "what is the difference between a list and a tuple?"}),
    (
        "A failure",
        "",
        {"hook_event_name": "PostToolUseFailure", "tool_input": {"command": "pytest"}, "error": _TOO_MANY_CLIENTS},
    ),
    ("A held command", "", {"hook_event_name": "PreToolUse", "tool_input": {"command": "make test && git tag v2.4.0"}}),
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
    # What Claude runs in place of a prompt, and what that printed if it failed.
    command: str
    error: str


def run_demo() -> list[Step]:
    with tempfile.TemporaryDirectory() as home:
        project, transcript = Path(home, "shop"), Path(home, "conversation.jsonl")
        shutil.copytree(EXAMPLES, project / PROJECT_STORE)
        (project / ".git").mkdir()
        # Windows cannot start Python without SYSTEMROOT.
        env = {"HOME": home, "USERPROFILE": home, "SYSTEMROOT": os.environ.get("SYSTEMROOT", "")}
        steps = []
        for title, claude_said, fields in _SCRIPT:
            _append(transcript, "assistant", claude_said)
            event = {
                "session_id": "demo",
                "cwd": str(project),
                "transcript_path": str(transcript),
                "tool_name": "Bash",
                **fields,
            }
            started = time.perf_counter()
            run = subprocess.run(
                hook_command("memory.recall.hook"), input=json.dumps(event).encode(), env=env, capture_output=True
            )
            taken = round((time.perf_counter() - started) * 1000)
            if run.stderr:
                raise UserError(f"the hook reported: {run.stderr.decode(errors='replace').strip()}")
            output = json.loads(run.stdout or "{}")
            answer, prompt = output.get("hookSpecificOutput", {}), fields.get("prompt", "")
            context = answer.get("additionalContext") or answer.get("permissionDecisionReason", "")
            tool = (fields.get("tool_input", {}).get("command", ""), fields.get("error", ""))
            steps.append(Step(title, claude_said, prompt, output.get("systemMessage", ""), context, taken, *tool))
            _append(transcript, "user", prompt)
        return steps


def _append(transcript: Path, role: str, text: str) -> None:
    with transcript.open("a", encoding="utf-8") as file:
        file.write(json.dumps({"type": role, "message": {"role": role, "content": text}}) + "\n")
