"""A short session with the real hook, over the example notes, in a home that is thrown away.

The demo plays Claude Code. For the judge it also plays the plugin's module, and so sees the hook's real request.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from memory.cli.common import Args, Commands, add_command, emit, indented
from memory.config import load_config
from memory.entry import HOOK, PACKAGE_PARENT, hook_command
from memory.errors import UserError
from memory.llm.connect import connect
from memory.llm.model import Model, Request
from memory.project import PROJECT_STORE, find_project

EXAMPLES = Path(PACKAGE_PARENT, "memory", "examples")
_TIMEOUT_SECONDS = 30


class _Scene(NamedTuple):
    title: str
    claude_said: str = ""
    prompt: str = ""
    # What Claude runs in place of a prompt, and what that prints if it fails.
    command: str = ""
    error: str = ""


_SCENES = (
    _Scene("A hit", prompt="the checkout tests fail around midnight on CI"),
    _Scene(
        "A follow-up",
        claude_said="They pass now. Next I would add a gift_message column to orders, with a migration. Shall I?",
        prompt="yes, go ahead",
    ),
    _Scene("A silence", "The migration is written.", "what is the difference between a list and a tuple?"),
    _Scene(
        "A failure",
        command="pytest",
        error="Exit code 1\npsycopg.OperationalError: FATAL: sorry, too many clients already",
    ),
    _Scene("A rule blocks a command once", command="make test && git tag v2.4.0"),
)
_ONLY_WITH_A_MODEL = _Scene("A note that shares no word with the prompt", prompt="add lodash to the storefront")


@dataclass(frozen=True)
class Step:
    title: str
    claude_said: str
    prompt: str
    command: str
    error: str
    # The message that the judge was sent, and its reply. Each is empty if there was none.
    request: str
    reply: str
    # What the user sees, and what Claude gets.
    message: str
    context: str
    milliseconds: int


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "demo", _demo)
    parser.add_argument("--judge", action="store_true", help="let the real model judge the prompts (needs a key)")


def _demo(args: Args) -> None:
    """Watch the real hook at work on example notes.

    It runs in a temporary home, and touches none of your settings. It shows the request that the judge would get,
    and calls no model without --judge.
    """
    model = connect(load_config(find_project(os.getcwd())), timeout=_TIMEOUT_SECONDS) if args.judge else None
    scenes = (*_SCENES, _ONLY_WITH_A_MODEL) if model else _SCENES
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(EXAMPLES, Path(home, "shop", PROJECT_STORE))
        Path(home, "shop", ".git").mkdir()
        # With no model, one failed call is enough to show the request and the fallback.
        steps = [_play(scene, Path(home), model, is_judged=bool(model) or scene is scenes[0]) for scene in scenes]
    emit(args.json, steps, (line for step in steps for line in _lines(step, shows_request=step is steps[0])))


def _play(scene: _Scene, home: Path, model: Model | None, *, is_judged: bool) -> Step:
    config, transcript = home / ".claude/memory-recall/config.json", home / "session.jsonl"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(json.dumps({"retrieval": {"judge": {"enabled": is_judged}}}), encoding="utf-8")
    _append(transcript, "assistant", scene.claude_said)
    event = {"session_id": "demo", "cwd": str(home / "shop"), "transcript_path": str(transcript), **_event(scene)}
    started = time.perf_counter()
    request, reply, output = _run_hook(event, home, model)
    milliseconds = round((time.perf_counter() - started) * 1000)
    _append(transcript, "user", scene.prompt)
    answer = output.get("hookSpecificOutput", {})
    message = answer.get("permissionDecisionReason") or output.get("systemMessage", "")
    return Step(*scene, request, reply, message, answer.get("additionalContext", ""), milliseconds)


def _event(scene: _Scene) -> dict[str, object]:
    call = {"tool_name": "Bash", "tool_use_id": scene.title, "tool_input": {"command": scene.command}}
    if scene.error:
        return {"hook_event_name": "PostToolBatch", "tool_calls": [{**call, "tool_response": scene.error}]}
    if scene.command:
        return {"hook_event_name": "PreToolUse", **call}
    return {"hook_event_name": "UserPromptSubmit", "prompt": scene.prompt}


def _run_hook(event: dict[str, object], home: Path, model: Model | None) -> tuple[str, str, dict[str, Any]]:
    """The judge's request, its reply, and the hook's output."""
    env = {
        "HOME": str(home),
        "USERPROFILE": str(home),
        # Windows cannot start Python without it.
        "SYSTEMROOT": os.environ.get("SYSTEMROOT", ""),
        "MEMORY_RECALL_MODULE": "demo",
        "MEMORY_RECALL_DIALOGUE": "1",
    }
    pipe = subprocess.PIPE
    with subprocess.Popen(hook_command(HOOK), stdin=pipe, stdout=pipe, stderr=pipe, env=env, encoding="utf-8") as hook:
        assert hook.stdin and hook.stdout and hook.stderr
        print(json.dumps(event), file=hook.stdin, flush=True)
        output = json.loads(hook.stdout.readline() or "{}")
        if call := output.get("request"):
            reply = model(Request(call["system"], call["prompt"], call["maxTokens"])).text if model else ""
            print(json.dumps({"isAnswered": bool(model), "text": reply}), file=hook.stdin, flush=True)
            return call["prompt"], reply, json.loads(hook.stdout.read() or "{}")
        if warnings := hook.stderr.read().strip():
            raise UserError(f"the hook reported: {warnings}")
    return "", "", output


def _append(transcript: Path, role: str, text: str) -> None:
    with transcript.open("a", encoding="utf-8") as file:
        file.write(json.dumps({"type": role, "message": {"role": role, "content": text}}) + "\n")


def _lines(step: Step, *, shows_request: bool) -> Iterator[str]:
    yield f"--- {step.title} ({step.milliseconds} ms)"
    if step.claude_said:
        yield f"Claude: {step.claude_said}"
    yield f"You:    {step.prompt}" if step.prompt else f"Claude runs: {step.command}"
    yield indented(step.error, "  | ") + "\n" if step.error else ""
    if shows_request:
        yield "Search ranks the notes, and the rest fill the pool. The judge gets them shuffled:\n"
        yield indented(step.request, "  > ") + "\n"
    if step.reply:
        yield f"The judge answers: {step.reply}\n"
    elif step.request:
        yield "No model is called without --judge, so BM25 answers, as it does whenever the judge fails or is off:\n"
    yield indented(f"{step.message}\n\n{step.context}" if step.context else "(nothing is injected)") + "\n"
