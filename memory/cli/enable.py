"""Turning the features that call a model on and off."""

from __future__ import annotations

import os

from memory.cli.common import Args, Commands, add_command, emit, tell
from memory.config import TRANSPORTS, Config, change_settings, load_config, user_config_path
from memory.errors import UserError
from memory.llm.features import FEATURES, JUDGE, route_for
from memory.project import Project, find_project
from memory.recall.consent import stop_asking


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
    feature, project = FEATURES[args.feature], find_project(os.getcwd())
    before = load_config(project)
    if before.is_endpoint_in_doubt:
        raise UserError(f"nothing was changed, since {user_config_path()} has a problem; `memory doctor` names it")
    change_settings({feature.switch: True, **({feature.transport_key: args.transport} if args.transport else {})})
    config = load_config(project)
    route = route_for(feature, config, project)
    lines = [
        f"Turned on {feature.title} in all your projects, with the {route.transport} transport.",
        f"It sends {feature.sends}. Secrets that can be recognised are removed first.",
        f"That goes to {route.destination}.",
        route.cost,
        f"`memory doctor` says whether it runs, and `memory disable {feature.name}` turns it off.",
    ]
    facts = {"transport": route.transport, "sends": feature.sends, "to": route.destination, "cost": route.cost}
    emit(args.json, {"feature": feature.name, "enabled": True, **facts}, lines)
    for key in (feature.switch, "retrieval.enabled"):
        if not config[key]:
            tell(f"here it stays off, because of {key} in {config.sources[key]}")
    if before[feature.transport_key] != config[feature.transport_key]:
        for other in FEATURES.values():
            if other is not feature and other.transport_key == feature.transport_key and config[other.switch]:
                tell(f"{other.title} shares the transport, so it too goes to {route.destination}")
    if route.problem:
        tell(f"it cannot call a model yet: {route.problem}. To fix that, {route.fix}")


def _disable(args: Args) -> None:
    """Turn off a feature that calls a model."""
    feature = FEATURES[args.feature]
    change_settings({feature.switch: None})
    if feature is JUDGE:
        stop_asking()
    lines = [f"Turned off {feature.title} in all your projects. It sends nothing more."]
    emit(args.json, {"feature": feature.name, "enabled": False}, lines)
