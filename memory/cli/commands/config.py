"""memory config"""

from __future__ import annotations

import json
from argparse import ArgumentParser

from memory.cli.arguments import Args, open_library
from memory.cli.output import emit, table, tell
from memory.config import Config
from memory.config.checking import fault_in
from memory.config.editing import save_setting
from memory.errors import UserError
from memory.recall.judging import PLAN_NOTICE


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("show", "get", "set"), default="show")
    parser.add_argument("key", nargs="?", help="such as retrieval.judge.enabled")
    parser.add_argument("value", nargs="?", help="for set: true, false, a number, text, or JSON")


def run(args: Args) -> None:
    """Show the merged settings and where each came from, or set one in your own file."""
    if (args.action == "set") != (args.value is not None) or (args.action == "get" and not args.key):
        raise UserError("use `memory config`, `memory config get KEY` or `memory config set KEY VALUE`")
    saved_in = save_setting(args.key, args.value) if args.action == "set" else ""
    config = open_library().config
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
