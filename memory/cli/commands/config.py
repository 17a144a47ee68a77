"""memory config"""

from __future__ import annotations

import json
from argparse import ArgumentParser

from memory.cli.common import Args, emit, open_library, table, tell
from memory.config import Config, save_setting, setting_problem, unset_setting
from memory.errors import UserError
from memory.setup.features import FEATURES, cost, destination


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("show", "get", "set", "unset"), default="show")
    parser.add_argument("key", nargs="?", help="such as retrieval.judge.enabled")
    parser.add_argument("value", nargs="?", help="for set: true, false, a number, text, or JSON")


def run(args: Args) -> None:
    """Show the settings, or set or unset one.

    Each is shown with where it came from. A change goes in your own file.
    """
    if (args.action == "set") != (args.value is not None) or (args.action != "show" and not args.key):
        raise UserError("use `memory config`, or `memory config` with `get KEY`, `set KEY VALUE` or `unset KEY`")
    saved_in = save_setting(args.key, args.value) if args.action == "set" else ""
    unset_in = unset_setting(args.key) if args.action == "unset" else ""
    config = open_library().config
    keys = [key for key in config.values if not args.key or f"{key}.".startswith(f"{args.key.lower()}.")]
    if not keys and unset_in:
        return emit(args.json, {}, [f"Took {args.key}, which is not a setting, out of {unset_in}."])
    if not keys:
        raise UserError(setting_problem(args.key.lower(), None))
    data = {key: {"value": config[key], "source": config.sources[key]} for key in keys}
    if saved_in:
        _explain_setting(config, keys[0], saved_in)
    shown = {key: json.dumps(config[key], ensure_ascii=False) for key in keys}
    return emit(
        args.json, data, table(("key", "value", "from"), [(key, shown[key], config.sources[key]) for key in keys])
    )


def _explain_setting(config: Config, key: str, saved_in: str) -> None:
    if config.sources[key] != saved_in:
        tell(f"saved in {saved_in}, but overruled here by {config.sources[key]}")
    if key == "retrieval.min_confidence":
        tell(f"this threshold now decides alone, and prompts get no hints; `memory config unset {key}` undoes that")
    for feature in FEATURES.values():
        if key == feature.transport_key or (key == feature.switch and config[key]):
            tell(f"while {feature.title} is on, it sends {feature.sends}")
            tell(f"it goes to {destination(feature, config)}. {cost(feature, config)}")
