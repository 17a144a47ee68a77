"""The one way to get a model."""

from __future__ import annotations

from memory.config import Config
from memory.llm.endpoint import find_endpoint
from memory.llm.model import Model, ModelError


def connect(config: Config, name: str = "", timeout: float = 0) -> Model:
    """One attempt for each request. By default it is the judge's model, under the judge's deadline."""
    endpoint = find_endpoint(config, name)
    # Imported late: the client transport has no use for urllib, and a Python without ssl must still fall back.
    try:
        from memory.llm.client import http_model
    except ImportError as error:
        raise ModelError("config", f"this Python cannot make HTTPS calls ({error})") from None
    return http_model(endpoint, timeout or config["retrieval.judge.timeout_per_call"])
