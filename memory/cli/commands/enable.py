"""memory enable"""

from __future__ import annotations

from argparse import ArgumentParser

from memory.cli.arguments import Args, open_library
from memory.cli.output import emit, tell
from memory.config import load_config
from memory.config.keys import TRANSPORTS
from memory.setup.features import FEATURES, cost, destination
from memory.setup.switching import switch_on
from memory.setup.transports import fault_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("feature", choices=list(FEATURES))
    parser.add_argument(
        "--transport",
        choices=TRANSPORTS,
        default="",
        help="client is Claude Code's own model, and api needs a key (default: the one that works here)",
    )


def run(args: Args) -> None:
    """Turn on a feature that calls a model.

    It says what the feature sends, and what that costs.
    """
    feature, library = FEATURES[args.feature], open_library()
    switch_on(feature, library.config, library.project, args.transport)
    config = load_config(library.project)
    transport = config[feature.transport_key]
    facts = {"sends": feature.sends, "to": destination(feature, config), "cost": cost(feature, config)}
    lines = [
        f"Turned on {feature.title} in all your projects, with the {transport} transport.",
        f"It sends {facts['sends']}. Secrets that can be recognised are removed first.",
        f"That goes to {facts['to']}.",
        facts["cost"],
        f"`memory doctor` says whether it runs, and `memory disable {feature.name}` undoes this.",
    ]
    emit(args.json, {"feature": feature.name, "enabled": True, "transport": transport, **facts}, lines)
    for key in (feature.switch, "retrieval.enabled"):
        if not config[key]:
            tell(f"here it stays off, because of {key} in {config.sources[key]}")
    is_moved = library.config[feature.transport_key] != transport
    for other in FEATURES.values():
        if is_moved and other != feature and other.caller == feature.caller and config[other.switch]:
            tell(f"{other.title} shares the transport, so it too goes to {facts['to']}")
    fault = fault_of(feature, config, library.project)
    if fault:
        tell(f"it may not work yet: {fault}")
