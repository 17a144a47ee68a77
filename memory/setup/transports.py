"""TRANSITION: use memory.llm.features."""
# ruff: noqa
from memory.llm.features import route_for


def fault_of(feature, config, project):
    return route_for(feature, config, project).problem


def fix_for(feature, config):
    return f"run `memory disable {feature.name}`"
