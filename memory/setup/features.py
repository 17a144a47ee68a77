"""TRANSITION: use memory.llm.features."""
# ruff: noqa
import os

from memory.llm.features import FEATURES, route_for
from memory.project import find_project

type(FEATURES["judge"]).caller = property(lambda self: "hook" if self.name == "judge" else "background")


def destination(feature, config):
    return route_for(feature, config, find_project(os.getcwd())).destination


def cost(feature, config):
    return route_for(feature, config, find_project(os.getcwd())).cost
