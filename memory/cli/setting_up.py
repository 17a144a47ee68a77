"""demo, config, doctor, install, uninstall."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator

from memory.cli.arguments import Args, Commands, add_command, open_workspace
from memory.cli.output import emit, indented, table, tell
from memory.config import Config
from memory.config.checking import fault_in
from memory.config.editing import save_setting
from memory.errors import UserError
from memory.recall.judging import PLAN_NOTICE
from memory.setup import registration
from memory.setup.demo import Step, run_demo
from memory.setup.doctor import FAIL, OK, examine
from memory.workspace import Workspace


def register(commands: Commands) -> None:
    add_command(commands, "demo", _demo)
    parser = add_command(commands, "config", _config)
    parser.add_argument("action", nargs="?", choices=("show", "get", "set"), default="show")
    parser.add_argument("key", nargs="?", help="such as retrieval.judge.enabled")
    parser.add_argument("value", nargs="?", help="for set: true, false, a number, text, or JSON")
    parser = add_command(commands, "doctor", _doctor)
    parser.add_argument("--call", action="store_true", help="also make one real call to the judge's model")
    add_command(commands, "install", _install)
    add_command(commands, "uninstall", _uninstall)


def _demo(args: Args) -> None:
    """Watch the real hook answer three prompts, in a temporary home."""
    steps = run_demo()
    emit(args.json, steps, (line for step in steps for line in _demo_lines(step)))


def _demo_lines(step: Step) -> Iterator[str]:
    yield f"--- {step.title} ({step.milliseconds} ms)"
    if step.claude_said:
        yield f"Claude: {step.claude_said}"
    yield f"You:    {step.prompt}\n"
    yield indented(f"{step.message}\n\n{step.context}" if step.context else "(nothing is injected)") + "\n"


def _config(args: Args) -> None:
    """Show the merged settings and where each came from, or set one in your own file."""
    if (args.action == "set") != (args.value is not None) or (args.action == "get" and not args.key):
        raise UserError("use `memory config`, `memory config get KEY` or `memory config set KEY VALUE`")
    saved_in = save_setting(args.key, args.value) if args.action == "set" else ""
    config = open_workspace().config
    keys = [key for key in config.values if not args.key or f"{key}.".startswith(f"{args.key.lower()}.")]
    if not keys:
        raise UserError(fault_in(args.key.lower(), None))
    data = {key: {"value": config[key], "source": config.sources[key]} for key in keys}
    if saved_in:
        _explain_setting(config, keys[0], saved_in)
    shown = {key: json.dumps(config[key], ensure_ascii=False) for key in keys}
    emit(args.json, data, table(("key", "value", "from"), [(key, shown[key], config.sources[key]) for key in keys]))


def _explain_setting(config: Config, key: str, saved_in: str) -> None:
    if config.sources[key] != saved_in:
        tell(f"saved in {saved_in}, but overruled here by {config.sources[key]}")
    is_switched_on = key == "retrieval.judge.enabled" and config[key]
    if config["retrieval.judge.transport"] == "client" and (is_switched_on or key == "retrieval.judge.transport"):
        tell(f"while it is on, {PLAN_NOTICE}")
    elif is_switched_on:
        tell("the judge sends each prompt, the recent turns and a line per candidate note to the API, on your key")
    elif key.startswith("curation.auto_") and config[key]:
        tell("when a conversation ends, its text or your notes are sent to the API, on your key")


def _doctor(args: Args) -> int:
    """Check everything that recall depends on. Exits 0 when recall works."""
    checks = examine(Workspace(os.getcwd()), call_judge=args.call)
    works = all(check.status != FAIL for check in checks)
    lines = [
        f"{check.status:4}  {check.name:9} {check.detail}" + (f"\n{'':16}fix: {check.fix}" if check.fix else "")
        for check in checks
    ]
    verdict = "All is well." if all(check.status == OK for check in checks) else "Nothing failed; see the warnings."
    emit(args.json, {"ok": works, "checks": checks}, [*lines, "", verdict if works else "Recall does not work."])
    return 0 if works else 1


def _install(args: Args) -> None:
    """Register the hooks in Claude Code's settings.json, with this Python. Not needed with the plugin."""
    changed, path = registration.install(), registration.settings_path()
    line = f"Registered in {path}. Restart Claude Code." if changed else f"Already registered in {path}."
    emit(args.json, {"path": path, "changed": changed}, [line])


def _uninstall(args: Args) -> None:
    """Undo `memory install`. Your notes stay."""
    changed, path = registration.uninstall(), registration.settings_path()
    line = f"Removed from {path}. Your notes are untouched." if changed else f"Nothing of ours is in {path}."
    emit(args.json, {"path": path, "changed": changed}, [line])
