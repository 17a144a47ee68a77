"""The commands that turn the features that call a model on and off."""

from __future__ import annotations

import os

from memory.cli.common import Args, Commands, add_command, emit, tell
from memory.config import TRANSPORTS, Config
from memory.curate.switches import disable, enable
from memory.llm.features import FEATURES, route_for
from memory.project import Project, find_project


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "enable", _enable)
    parser.add_argument("feature", choices=list(FEATURES))
    parser.add_argument(
        "--transport",
        choices=TRANSPORTS,
        help="client is Claude Code's own model, and api needs a key; auto, the default, chooses at each call",
    )
    add_command(commands, "disable", _disable).add_argument("feature", choices=list(FEATURES))


def disclosure(config: Config, project: Project, key: str) -> list[str]:
    """What to tell a user who has set `key`, if that turns on or redirects calls to a model."""
    lines = []
    for feature in FEATURES.values():
        if key == feature.transport_key or (key == feature.switch and config[key]):
            route = route_for(feature, config, project)
            lines += [f"while {feature.title} is on, it sends {feature.sends}"]
            lines += [f"it goes to {route.destination}. {route.cost}"]
    return lines


def _enable(args: Args) -> None:
    """Turn on a feature that calls a model.

    It says what the feature sends, and what that costs.
    """
    feature = FEATURES[args.feature]
    route, lines, warnings = enable(feature, find_project(os.getcwd()), args.transport or "")
    facts = {"transport": route.transport, "sends": feature.sends, "to": route.destination, "cost": route.cost}
    emit(args.json, {"feature": feature.name, "enabled": True, **facts}, lines)
    for warning in warnings:
        tell(warning)


def _disable(args: Args) -> None:
    """Turn off a feature that calls a model."""
    emit(args.json, {"feature": args.feature, "enabled": False}, [disable(FEATURES[args.feature])])
