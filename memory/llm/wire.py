"""The two request and reply shapes: Anthropic's Messages, and OpenAI's chat completions."""

from __future__ import annotations

import json
import os
from typing import Any, NamedTuple

from memory.llm.endpoint import Endpoint
from memory.llm.model import ModelError, Reply, Request
from memory.text.strings import well_formed

# Models other than Haiku may think first, out of the same budget, and some refuse to be told not to.
_THINKING_TOKENS = 4096
_REFUSALS = ("refusal", "content_filter")
_CUT_OFFS = ("max_tokens", "length", "model_context_window_exceeded")


class Post(NamedTuple):
    url: str
    headers: dict[str, str]
    body: bytes


def encode_request(endpoint: Endpoint, request: Request) -> Post:
    is_haiku = "haiku" in endpoint.model.lower()
    max_tokens = request.max_tokens + (0 if is_haiku else _THINKING_TOKENS)
    system, user = well_formed(request.system), {"role": "user", "content": well_formed(request.user)}
    body: dict[str, object] = {"model": endpoint.model}
    if endpoint.api == "openai":
        path = "/chat/completions"
        # OpenAI's own newer models take only the first name, and other servers only the second.
        body["max_completion_tokens" if endpoint.host == "api.openai.com" else "max_tokens"] = max_tokens
        body["messages"] = [{"role": "system", "content": system}, user]
    else:
        path = "/v1/messages"
        body.update(max_tokens=max_tokens, system=system, messages=[user])
        if is_haiku:
            body["thinking"] = {"type": "disabled"}
    if endpoint.temperature is not None:
        body["temperature"] = endpoint.temperature
    return Post(endpoint.base_url + path, _headers(endpoint), json.dumps(body).encode())


def decode_reply(endpoint: Endpoint, body: bytes) -> Reply:
    try:
        document = json.loads(body)
        text, stop = _openai_text(document) if endpoint.api == "openai" else _messages_text(document)
        usage = document.get("usage") or {}
        reply = Reply(
            well_formed(text),
            endpoint.model,
            token_count(usage.get("input_tokens", usage.get("prompt_tokens"))),
            token_count(usage.get("output_tokens", usage.get("completion_tokens"))),
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ModelError("unreadable", f"{endpoint.host} did not answer in the {endpoint.api} format") from None
    if stop in _REFUSALS:
        raise ModelError("refusal", "the model refused to answer", paid=reply)
    if stop in _CUT_OFFS:
        raise ModelError("cut off", "the model's reply was cut off at max_tokens", paid=reply)
    return reply


def error_message(body: bytes) -> str:
    """What the server says about a failure, if it says so in either shape."""
    try:
        return well_formed(str(json.loads(body)["error"]["message"]))
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""


def _headers(endpoint: Endpoint) -> dict[str, str]:
    headers = {"content-type": "application/json"}
    if endpoint.api == "messages":
        headers["anthropic-version"] = "2023-06-01"
    if endpoint.key and (endpoint.api == "openai" or endpoint.key_variable == "ANTHROPIC_AUTH_TOKEN"):
        headers["authorization"] = f"Bearer {endpoint.key}"
    elif endpoint.key:
        headers["x-api-key"] = endpoint.key
    # These belong to Claude Code's own route, and may hold its secrets.
    if endpoint.key_variable.startswith("ANTHROPIC_"):
        for name, colon, value in (
            line.partition(":") for line in os.getenv("ANTHROPIC_CUSTOM_HEADERS", "").split("\n")
        ):
            if colon and name.strip():
                headers[name.strip().lower()] = value.strip()
    return headers


def _messages_text(document: Any) -> tuple[str, object]:
    stop = document.get("stop_reason")
    blocks = [] if stop in _REFUSALS else document["content"]
    return "".join(block["text"] for block in blocks if block["type"] == "text"), stop


def _openai_text(document: Any) -> tuple[str, object]:
    choice = document["choices"][0]
    content = choice["message"].get("content") or ""
    text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    return text, "refusal" if choice["message"].get("refusal") else choice.get("finish_reason")


def token_count(value: object) -> int:
    return value if type(value) is int and 0 <= value < 2**31 else 0
