"""memory disable"""

from __future__ import annotations

from argparse import ArgumentParser

from memory.cli.arguments import Args
from memory.cli.output import emit
from memory.setup.features import FEATURES
from memory.setup.switching import switch_off


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("feature", choices=list(FEATURES))


def run(args: Args) -> None:
    """Turn off a feature that calls a model."""
    feature = FEATURES[args.feature]
    switch_off(feature)
    lines = [f"Turned off {feature.title} in all your projects. It sends nothing more."]
    emit(args.json, {"feature": feature.name, "enabled": False}, lines)
