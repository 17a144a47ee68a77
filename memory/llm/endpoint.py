"""Where a call goes, and with which key."""

from __future__ import annotations

import ipaddress
import os
from typing import NamedTuple
from urllib.parse import urlsplit

from memory.config import Config, user_config_path
from memory.config.keys import DEFAULTS
from memory.llm.model import ModelError
from memory.text.secrets import KEY_VARIABLES

_NO_KEY = "no API key: set MEMORY_RECALL_API_KEY (the plugin's api_key option reaches hooks only, not commands)"


class Endpoint(NamedTuple):
    model: str
    base_url: str
    api: str = "messages"
    # The name of the variable that holds the key, so that no repr or log can show the key itself.
    key_variable: str = ""
    temperature: float | None = None

    @property
    def key(self) -> str:
        return _variable(self.key_variable)

    @property
    def host(self) -> str:
        try:
            return urlsplit(self.base_url).hostname or ""
        except ValueError:
            return ""

    @property
    def is_loopback(self) -> bool:
        try:
            return self.host == "localhost" or ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return False


def find_endpoint(config: Config, name: str = "") -> Endpoint:
    """`name` is one of the user's `models`, else a model id on the judge's endpoint; "" is the judge's own model."""
    if config.is_endpoint_in_doubt:
        raise ModelError("config", f"no model is called until {user_config_path()} is mended")
    name = name or config["retrieval.judge.model"]
    entry = config["models"].get(name, {})
    variable = entry.get("api_key_env", "")
    if variable and not _variable(variable):
        raise ModelError("no key", f"no API key for the model {name!r}: set {variable}")
    base_url = entry.get("base_url", config["retrieval.judge.base_url"])
    # A model at an address of its own never gets the judge's key.
    shares_key = not variable and "base_url" not in entry
    if shares_key:
        variable = next(filter(_variable, KEY_VARIABLES), "")
        if variable.startswith("ANTHROPIC_") and base_url.rstrip("/") == DEFAULTS["retrieval.judge.base_url"]:
            base_url = _variable("ANTHROPIC_BASE_URL") or base_url
    endpoint = Endpoint(
        entry.get("model", name), base_url.rstrip("/"), entry.get("api", "messages"), variable, entry.get("temperature")
    )
    if shares_key and not variable and not endpoint.is_loopback:
        raise ModelError("no key", _NO_KEY)
    return endpoint


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
