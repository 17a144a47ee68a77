"""Turning the features that call a model on and off, for the command line and the MCP server."""

from __future__ import annotations

from typing import NamedTuple

from memory.config import load_config, user_config_path
from memory.config_edit import change_settings
from memory.curate.session_end import start_worker
from memory.errors import UserError
from memory.llm.features import ENRICH, FEATURES, JUDGE, Feature, Route, route_for
from memory.project import Project
from memory.recall.consent import stop_asking


class Enabled(NamedTuple):
    route: Route
    # What is now sent, where to and at what cost; and why it may not work as the user expects.
    lines: list[str]
    warnings: list[str]


def enable(feature: Feature, project: Project, transport: str = "") -> Enabled:
    """Writes the feature's one key, and the transport only if one is given."""
    before = load_config(project)
    if before.is_endpoint_in_doubt:
        raise UserError(f"nothing was changed, since {user_config_path()} has a problem; `memory doctor` names it")
    change_settings({feature.switch: True, **({feature.transport_key: transport} if transport else {})})
    config = load_config(project)
    route = route_for(feature, config, project)
    lines = [
        f"Turned on {feature.title} in all your projects.",
        f"It sends {feature.sends}. Secrets that can be recognised are removed first.",
        f"That goes to {route.destination}.",
        route.cost,
        f"`memory doctor` says whether it runs, and `memory disable {feature.name}` turns it off.",
    ]
    keys_off = [key for key in (feature.switch, "retrieval.enabled") if not config[key]]
    warnings = [f"here it stays off, because of {key} in {config.sources[key]}" for key in keys_off]
    if before[feature.transport_key] != config[feature.transport_key]:
        for other in FEATURES.values():
            if other is not feature and other.transport_key == feature.transport_key and config[other.switch]:
                warnings.append(f"{other.title} shares the transport, so it too goes to {route.destination}")
    if route.problem:
        warnings.append(f"it cannot call a model yet: {route.problem}. To fix that, {route.fix}")
    elif feature is ENRICH:
        start_worker(project.folder)
    return Enabled(route, lines, warnings)


def disable(feature: Feature, project: Project) -> str:
    """Returns the line to show."""
    change_settings({feature.switch: None})
    if feature is JUDGE:
        stop_asking()
    config = load_config(project)
    still_on = [other for other in FEATURES.values() if config[other.switch]]
    reminders = (f" {other.title.capitalize()} is still on; see `memory disable {other.name}`." for other in still_on)
    return f"Turned off {feature.title} in all your projects." + "".join(reminders)
