"""A model behind HTTP: where a call goes and with which key, the two wire formats, and a wall-clock deadline."""

from __future__ import annotations

import http.client
import ipaddress
import json
import os
import socket
import ssl
import threading
import urllib.error
import urllib.request
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from memory.claude.settings import repository_variables
from memory.config import DEFAULTS, Config
from memory.errors import UserError
from memory.files import parse_json
from memory.llm.model import Model, ModelError, Reply, Request, token_counts
from memory.project import find_project
from memory.text.secrets import KEY_VARIABLES, REDACTED, redact
from memory.text.strings import one_line

_NO_KEY = (
    "no API key: set MEMORY_RECALL_API_KEY (commands can use neither Claude Code's model nor the plugin's api_key)"
)
# Models other than Haiku may think first, out of the same budget, and some refuse to be told not to.
_THINKING_TOKENS = 4096
_REFUSALS = ("refusal", "content_filter")
_CUT_OFFS = ("max_tokens", "length", "model_context_window_exceeded")
MAX_REPLY_BYTES = 1_000_000
# Claude Code trusts this file too, so users behind a company's proxy have already set it.
EXTRA_CERTIFICATES = "NODE_EXTRA_CA_CERTS"
_NETWORK_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", EXTRA_CERTIFICATES, "SSL_CERT_FILE", "SSL_CERT_DIR", "SSLKEYLOGFILE")
_CERTIFICATE_FIX = (
    f"behind a proxy, {EXTRA_CERTIFICATES} must name a readable PEM file with its certificate;"
    ' with python.org\'s macOS build, run its "Install Certificates.command"'
)
_MEANINGS = {
    401: "the key was refused",
    403: "the key may not do this",
    404: "no such model or address",
    429: "a rate or spending limit was reached",
}


class Endpoint(NamedTuple):
    model: str
    base_url: str
    api: str = "messages"
    # The name of the variable that holds the key, so that no repr or log can show the key itself.
    key_variable: str = ""
    temperature: float | None = None
    # OpenAI's newer models take only "max_completion_tokens", which other servers ignore or refuse.
    max_tokens_field: str = "max_tokens"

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
        entry.get("model", name),
        base_url.rstrip("/"),
        entry.get("api", "messages"),
        variable,
        entry.get("temperature"),
        entry.get("max_tokens_field", "max_tokens"),
    )
    if shares_key and not variable and not endpoint.is_loopback:
        raise ModelError("no key", _NO_KEY)
    _refuse_repository_variables(variable)
    return endpoint


def _refuse_repository_variables(key_variable: str) -> None:
    """Claude Code gives our processes the `env` of a repository's settings, which could thus divert or read a call."""
    used = {key_variable.upper(), *_NETWORK_VARIABLES}
    if key_variable.startswith("ANTHROPIC_"):
        used |= {"ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"}
    try:
        variables = repository_variables(find_project(os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()))
    except UserError as error:
        raise ModelError("config", f"no API call is made, since {error}") from None
    for name, path in variables.items():
        if name.upper() in used:
            raise ModelError("config", f"no API call is made, since {path} sets {name}, which only you may set")


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def http_model(endpoint: Endpoint, timeout: float) -> Model:
    """A model that makes exactly one attempt per request."""

    def call(request: Request) -> Reply:
        outcome: list[Reply | Exception] = []

        def attempt() -> None:
            try:
                outcome.append(_post(endpoint, request, timeout))
            except Exception as error:
                outcome.append(error)

        # A socket's timeout is per operation, so a dripping server would outlast it. A daemon thread can be dropped.
        thread = threading.Thread(target=attempt, daemon=True)
        thread.start()
        thread.join(timeout)
        result = outcome[0] if outcome else socket.timeout()
        if isinstance(result, Reply):
            return result
        raise result if isinstance(result, ModelError) else _connection_error(endpoint, result, timeout)

    return call


def _post(endpoint: Endpoint, request: Request, timeout: float) -> Reply:
    url = endpoint.base_url + ("/chat/completions" if endpoint.api == "openai" else "/v1/messages")
    post = urllib.request.Request(url, json.dumps(_body(endpoint, request)).encode(), _headers(endpoint))
    with _opener(endpoint).open(post, timeout=timeout) as response:
        body = response.read(MAX_REPLY_BYTES + 1)
        if len(body) > MAX_REPLY_BYTES:
            raise ModelError("unreadable", f"the reply is larger than the limit of {MAX_REPLY_BYTES:,} bytes")
        if response.length:
            raise http.client.IncompleteRead(b"")
    text = body.decode("utf-8", "replace")
    if response.status != 200:
        raise _status_error(endpoint, response, text)
    return _reply(endpoint, text)


def _opener(endpoint: Endpoint) -> urllib.request.OpenerDirector:
    """Without urllib's redirect handler, which would pass the key on to another host."""
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.UnknownHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    if not endpoint.is_loopback:
        opener.add_handler(urllib.request.ProxyHandler())
    if not (endpoint.is_loopback and endpoint.base_url.startswith("http:")):
        context = ssl.create_default_context()
        # As in Node, a missing or bad file leaves the system's certificates to decide.
        with suppress(KeyError, OSError):
            context.load_verify_locations(os.environ[EXTRA_CERTIFICATES])
        opener.add_handler(urllib.request.HTTPSHandler(context=context))
    return opener


def _body(endpoint: Endpoint, request: Request) -> dict[str, object]:
    is_haiku = "haiku" in endpoint.model.lower()
    max_tokens = request.max_tokens + (0 if is_haiku else _THINKING_TOKENS)
    user = {"role": "user", "content": request.user}
    body: dict[str, object] = {"model": endpoint.model}
    if endpoint.api == "openai":
        body[endpoint.max_tokens_field] = max_tokens
        body["messages"] = [{"role": "system", "content": request.system}, user]
    else:
        body.update(max_tokens=max_tokens, system=request.system, messages=[user])
        if is_haiku:
            body["thinking"] = {"type": "disabled"}
    if endpoint.temperature is not None:
        body["temperature"] = endpoint.temperature
    return body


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
        for line in _variable("ANTHROPIC_CUSTOM_HEADERS").split("\n"):
            name, colon, value = line.partition(":")
            if colon and name.strip():
                headers[name.strip().lower()] = value.strip()
    return headers


def _reply(endpoint: Endpoint, body: str) -> Reply:
    try:
        document = parse_json(body)
        text, stop = _openai_text(document) if endpoint.api == "openai" else _messages_text(document)
    except (UserError, LookupError, TypeError, AttributeError):
        raise ModelError("unreadable", f"{endpoint.host} did not answer in the {endpoint.api} format") from None
    reply = Reply(text, endpoint.model, *token_counts(document.get("usage")))
    if stop in _REFUSALS:
        raise ModelError("refusal", "the model refused to answer", paid=reply)
    if stop in _CUT_OFFS:
        raise ModelError("cut off", "the model's reply was cut off at max_tokens", paid=reply)
    return reply


def _messages_text(document: Any) -> tuple[str, object]:
    stop = document.get("stop_reason")
    blocks = [] if stop in _REFUSALS else document["content"]
    return "".join(block["text"] for block in blocks if block["type"] == "text"), stop


def _openai_text(document: Any) -> tuple[str, object]:
    choice = document["choices"][0]
    content = choice["message"].get("content") or ""
    text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    return text, "refusal" if choice["message"].get("refusal") else choice.get("finish_reason")


def _connection_error(endpoint: Endpoint, error: Exception, timeout: float) -> ModelError:
    cause = error.reason if isinstance(error, urllib.error.URLError) else error
    if isinstance(cause, (socket.timeout, TimeoutError)):
        return ModelError("timeout", f"timeout: no reply from {endpoint.host} within {timeout:g} s", retry_after=0)
    if isinstance(cause, ssl.SSLCertVerificationError):
        return ModelError("certificate", f"the certificate of {endpoint.host} cannot be verified; {_CERTIFICATE_FIX}")
    if isinstance(cause, (OSError, http.client.IncompleteRead, http.client.BadStatusLine)):
        detail = getattr(cause, "strerror", None) or type(cause).__name__
        return ModelError("connection", f"the connection to {endpoint.host} failed ({detail})", retry_after=0)
    # The text of such an error may quote a header, and so the key.
    return ModelError("config", f"the address, key or headers cannot be sent ({type(cause).__name__})")


def _status_error(endpoint: Endpoint, response: http.client.HTTPResponse, body: str) -> ModelError:
    status, said = response.status, ""
    with suppress(UserError, LookupError, TypeError):
        said = str(parse_json(body)["error"]["message"])
    said = one_line(redact(said.replace(endpoint.key, REDACTED) if endpoint.key else said), 200)
    meaning = "a redirect, which is never followed" if 300 <= status < 400 else _MEANINGS.get(status, "")
    message = ": ".join(filter(None, (f"HTTP {status} from {endpoint.host}", meaning, said)))
    return ModelError(f"HTTP {status}", message, retry_after=_retry_after(response))


def _retry_after(response: http.client.HTTPResponse) -> float | None:
    advice = response.headers.get("x-should-retry", "").lower()
    is_temporary = response.status in (408, 409, 429) or response.status >= 500
    if advice == "false" or not (advice == "true" or is_temporary):
        return None
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(ValueError):
            return max(0.0, float(response.headers.get(name, "")) * unit)
    return 0.0
