"""The one way to get a model."""

from __future__ import annotations

from memory.config import Config
from memory.llm.endpoint import find_endpoint
from memory.llm.model import Model, ModelError

# Who calls. Claude Code lends its model only to a process that its module serves, and so never to a command.
COMMAND, HOOK, BACKGROUND = "command", "hook", "background"
_NOT_FOR_COMMANDS = (
    "no API key, and a command cannot borrow Claude Code's model:"
    " set MEMORY_RECALL_API_KEY for this command, and it asks the same model through the API"
)


def connect(config: Config, name: str = "", timeout: float = 0, *, caller: str = COMMAND) -> Model:
    """One attempt for each request. By default it is the judge's model, under the judge's deadline."""
    timeout = timeout or config["retrieval.judge.timeout_per_call"]
    if not uses_client(config, caller):
        return _api_model(config, name, timeout, caller)
    if caller == BACKGROUND:
        from memory.llm.lent import lent_model

        return lent_model(config["retrieval.judge.model"], timeout)
    from memory.llm.relayed import relayed_model

    return relayed_model


def uses_client(config: Config, caller: str) -> bool:
    transports = {HOOK: config["retrieval.judge.transport"], BACKGROUND: config["curation.transport"]}
    return transports.get(caller) == "client"


def _api_model(config: Config, name: str, timeout: float, caller: str) -> Model:
    try:
        endpoint = find_endpoint(config, name)
    except ModelError as error:
        is_judges_model = not name and config["retrieval.judge.model"] not in config["models"]
        if error.kind == "no key" and caller == COMMAND and is_judges_model and uses_client(config, HOOK):
            raise ModelError("no key", _NOT_FOR_COMMANDS) from None
        raise
    # Imported late: the client transport has no use for urllib, and a Python without ssl must still fall back.
    try:
        from memory.llm.client import http_model
    except ImportError as error:
        raise ModelError("config", f"this Python cannot make HTTPS calls ({error})") from None
    return http_model(endpoint, timeout)
