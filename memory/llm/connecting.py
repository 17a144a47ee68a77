"""TRANSITION: use memory.llm.connect."""

from __future__ import annotations

from memory.config import Config
from memory.llm import connect as new
from memory.llm.model import Model

COMMAND, HOOK, BACKGROUND = "command", "hook", "background"


def connect(config: Config, name: str = "", timeout: float = 0, *, caller: str = COMMAND) -> Model:
    return new.connect(config, name, timeout, "client" if uses_client(config, caller) else "api")


def uses_client(config: Config, caller: str) -> bool:
    transports = {HOOK: config["retrieval.judge.transport"], BACKGROUND: config["curation.transport"]}
    return transports.get(caller) == "client"
