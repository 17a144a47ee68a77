"""The one way to get a model: which transport reaches it, and with secrets removed from all that it is sent."""

from __future__ import annotations

import os

from memory.config import DEFAULTS, Config, user_config_path
from memory.llm.claude_code import claude_code_model, is_module_loaded
from memory.llm.model import Model, ModelError, Reply, Request
from memory.state import checksum
from memory.text.secrets import KEY_VARIABLES, redact

API, CLIENT = "api", "client"
# Not ANTHROPIC_API_KEY: that is Claude Code's, and hooks inherit it even when the user has declined it there.
_OWN_KEY_VARIABLES = ("MEMORY_RECALL_API_KEY", "CLAUDE_PLUGIN_OPTION_API_KEY")


def choose_transport(config: Config, setting: str, *, assume_module: bool = False) -> str:
    """What the transport `setting` comes to. A terminal cannot see the plugin's module, so commands may assume it."""
    if config[setting] != "auto":
        return str(config[setting])
    if own_key_variable() or has_own_endpoint(config):
        return API
    return CLIENT if assume_module or is_module_loaded() else API


def own_key_variable() -> str:
    """The variable that holds a key which the user gave to memory-recall, or ""."""
    return next((variable for variable in _OWN_KEY_VARIABLES if os.environ.get(variable, "").strip()), "")


def connect(config: Config, name: str = "", timeout: float = 0, transport: str = API) -> Model:
    """Makes one attempt per request. By default it is the judge's model, under the judge's deadline.

    The client transport works only in a process that the plugin's module has started.
    """
    if config.is_endpoint_in_doubt:
        raise ModelError("config", f"no model is called until {user_config_path()} is fixed")
    timeout = timeout or config["retrieval.judge.timeout_per_call"]
    if transport == CLIENT:
        model = claude_code_model(config["retrieval.judge.model"], timeout)
    else:
        # Imported late: the client transport has no use for urllib, and a Python without ssl must still fall back.
        try:
            from memory.llm.http import find_endpoint, http_model
        except ImportError as error:
            raise ModelError("config", f"this Python cannot make HTTPS calls ({error})") from None
        model = http_model(find_endpoint(config, name), timeout)

    def call(request: Request) -> Reply:
        return model(Request(redact(request.system), redact(request.user), request.max_tokens))

    return call


def route_id(config: Config, transport: str, purpose: str) -> str:
    """Stands for the endpoint, model and key, so that a change to any of them ends a pause after failures."""
    name = config["retrieval.judge.model"]
    if transport == CLIENT:
        return checksum(CLIENT, purpose, name)
    entry = config["models"].get(name, {})
    values = (os.environ.get(key, "") for key in (*KEY_VARIABLES, "ANTHROPIC_BASE_URL", entry.get("api_key_env", "")))
    return checksum(config["retrieval.judge.base_url"], name, repr(entry), *values)


def has_own_endpoint(config: Config) -> bool:
    is_moved = config["retrieval.judge.base_url"].rstrip("/") != DEFAULTS["retrieval.judge.base_url"]
    return is_moved or config["retrieval.judge.model"] in config["models"]
