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
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from memory.cli.common import Args, Commands, add_command, emit, indented
from memory.config import load_config
from memory.entry import HOOK, PACKAGE_PARENT, hook_command
from memory.errors import UserError
from memory.llm.connect import connect
from memory.llm.model import Model, Request
from memory.project import PROJECT_STORE, find_project

_INTRODUCTION = """The real hook, on example notes in a temporary home. You and Claude are scripted.
The search (BM25) picks the notes for a prompt, unless you turn on the judge, a model that does so instead.
"""
_REQUEST_INTRODUCTION = """The judge is sent the search's best matches, filled up with other notes, in shuffled order.
The code in the tags marks where each section ends, so that no note or prompt can pose as another section.
"""


@dataclass(frozen=True)
class _Scene:
    title: str
    claude_said: str = ""
    prompt: str = ""
    # What Claude runs in place of a prompt, and what that prints if it fails.
    command: str = ""
    error: str = ""
    # The rest is the result of playing it. First the judge's request and reply, if there were any.
    request: str = ""
    reply: str = ""
    # What the user sees, and what Claude sees.
    message: str = ""
    context: str = ""
    milliseconds: int = 0


_SCENES = (
    _Scene("A prompt recalls a note", prompt="the checkout tests fail around midnight on CI"),
    _Scene(
        "A follow-up recalls one by what Claude said",
        claude_said="They pass now. Next I would add a gift_message column to orders, with a migration. Shall I?",
        prompt="yes, go ahead",
    ),
    _Scene("No note applies", "The migration is written.", "what is the difference between a list and a tuple?"),
    _Scene(
        "An error recalls its fix",
        command="pytest",
        error="Exit code 1\npsycopg.OperationalError: FATAL: sorry, too many clients already",
    ),
    _Scene("A rule blocks a command once", command="make test && git tag v2.4.0"),
    _Scene("With the judge on: a note that shares no word with the prompt", prompt="we need lodash in the storefront"),
)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "demo", _demo)
    parser.add_argument("--judge", action="store_true", help="let the real model judge the prompts (needs a key)")


def _demo(args: Args) -> None:
    """Watch the real hook at work on example notes.

    It runs in a temporary home, touches none of your settings, and calls no model without --judge.
    """
    model = connect(load_config(find_project(os.getcwd())), timeout=30) if args.judge else None
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(Path(PACKAGE_PARENT, "memory", "examples"), Path(home, "shop", PROJECT_STORE))
        Path(home, "shop", ".git").mkdir()
        steps = [_play(scene, Path(home), model) for scene in _SCENES]
    lines = [line for step in steps for line in _lines(step, shows_request=step is steps[-1])]
    emit(args.json, steps, [_INTRODUCTION, *lines])


def _play(scene: _Scene, home: Path, model: Model | None) -> _Scene:
    # The last scene shows the judge's request. It is a new session, so that every note is a candidate.
    is_last = scene is _SCENES[-1]
    session = "second" if is_last else "first"
    config, transcript = home / ".claude/memory-recall/config.json", home / f"{session}.jsonl"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(json.dumps({"retrieval": {"judge": {"enabled": bool(model) or is_last}}}), encoding="utf-8")
    _append(transcript, "assistant", scene.claude_said)
    event = {"session_id": session, "cwd": str(home / "shop"), "transcript_path": str(transcript), **_event(scene)}
    started = time.perf_counter()
    request, reply, output = _run_hook(event, home, model)
    milliseconds = round((time.perf_counter() - started) * 1000)
    _append(transcript, "user", scene.prompt)
    answer = output.get("hookSpecificOutput", {})
    context = answer.get("additionalContext", "")
    message = (answer.get("permissionDecisionReason") or output.get("systemMessage", "")) if context else ""
    return replace(scene, request=request, reply=reply, message=message, context=context, milliseconds=milliseconds)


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


def _lines(step: _Scene, *, shows_request: bool) -> Iterator[str]:
    yield f"--- {step.title} ({step.milliseconds} ms)"
    if step.claude_said:
        yield f"Claude: {step.claude_said}"
    yield f"You:    {step.prompt}" if step.prompt else f"Claude runs: {step.command}"
    if step.error:
        yield indented(step.error, "  | ")
    yield ""
    if shows_request:
        yield _REQUEST_INTRODUCTION
        yield indented(step.request, "  > ") + "\n"
    if step.reply:
        yield f"The judge answers: {step.reply}\n"
    elif step.request:
        yield "The right note is package-manager. With an API key, `memory demo --judge` lets the judge pick."
        yield "No model was called here, so BM25 answers, as it does whenever the judge fails:\n"
    if step.context:
        yield f"You see only this line:\n{indented(step.message)}\nClaude sees:\n{indented(step.context)}\n"
    else:
        yield "Nothing is injected.\n"
