"""One HTTP call to a model, under a deadline by the wall clock."""

from __future__ import annotations

import http.client
import os
import socket
import ssl
import threading
import urllib.error
import urllib.request
from email.message import Message
from typing import NamedTuple

from memory.llm.endpoint import Endpoint
from memory.llm.model import Model, ModelError, Reply, Request
from memory.llm.wire import Post, decode_reply, encode_request, error_message
from memory.text.secrets import REDACTED, redact
from memory.text.strings import one_line

MAX_REPLY_BYTES = 1_000_000
# Claude Code trusts this file too, so users behind a company's proxy have already set it.
EXTRA_CERTIFICATES = "NODE_EXTRA_CA_CERTS"
_MEANINGS = {
    401: "the key was refused",
    403: "the key may not do this",
    404: "no such model or address",
    429: "a rate or spending limit was reached",
}


class _Response(NamedTuple):
    status: int
    headers: Message
    body: bytes


def http_model(endpoint: Endpoint, timeout: float) -> Model:
    """A model that makes exactly one attempt per request."""

    def call(request: Request) -> Reply:
        response = _post_by_deadline(endpoint, encode_request(endpoint, request), timeout)
        if response.status != 200:
            raise _status_error(endpoint, response)
        return decode_reply(endpoint, response.body)

    return call


def _post_by_deadline(endpoint: Endpoint, post: Post, timeout: float) -> _Response:
    """A socket's timeout is per operation, so a dripping server would outlast it. A daemon thread can be left."""
    outcome: list[_Response | Exception] = []

    def attempt() -> None:
        try:
            outcome.append(_post(endpoint, post, timeout))
        except Exception as error:
            outcome.append(error)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(timeout)
    result = outcome[0] if outcome else socket.timeout()
    if isinstance(result, Exception):
        raise _connection_error(endpoint, result, timeout)
    return result


def _post(endpoint: Endpoint, post: Post, timeout: float) -> _Response:
    # Without urllib's redirect handler, which would pass the key on to another host.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.UnknownHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    if not endpoint.is_loopback:
        opener.add_handler(urllib.request.ProxyHandler())
    if not (endpoint.is_loopback and post.url.startswith("http:")):
        context = ssl.create_default_context()
        _add_extra_certificates(context)
        opener.add_handler(urllib.request.HTTPSHandler(context=context))
    with opener.open(urllib.request.Request(post.url, post.body, post.headers), timeout=timeout) as response:
        body = response.read(MAX_REPLY_BYTES + 1)
        if len(body) > MAX_REPLY_BYTES:
            raise ModelError("unreadable", f"the reply is larger than the limit of {MAX_REPLY_BYTES:,} bytes")
        if response.length:
            raise http.client.IncompleteRead(b"")
        return _Response(response.status, response.headers, body)


def _add_extra_certificates(context: ssl.SSLContext) -> bool:
    """Whether any could be read. As in Node, a missing or bad file leaves the system's certificates to decide."""
    try:
        context.load_verify_locations(os.environ[EXTRA_CERTIFICATES])
    except (KeyError, OSError):
        return False
    return True


def _certificate_advice() -> str:
    path = os.environ.get(EXTRA_CERTIFICATES)
    if path and not _add_extra_certificates(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)):
        return f"no certificate can be read from {path}, the PEM file that {EXTRA_CERTIFICATES} names"
    return (
        f"behind a proxy, set {EXTRA_CERTIFICATES} to the PEM file of its certificate;"
        ' with python.org\'s macOS build, run its "Install Certificates.command"'
    )


def _connection_error(endpoint: Endpoint, error: Exception, timeout: float) -> ModelError:
    cause = getattr(error, "reason", None) if type(error) is urllib.error.URLError else error
    if isinstance(error, ModelError):
        return error
    if isinstance(cause, (socket.timeout, TimeoutError)):
        return ModelError("timeout", f"timeout: no reply from {endpoint.host} within {timeout:g} s", retry_after=0)
    if isinstance(cause, ssl.SSLCertVerificationError):
        advice = _certificate_advice()
        return ModelError("certificate", f"the certificate of {endpoint.host} cannot be verified; {advice}")
    if isinstance(cause, (OSError, http.client.IncompleteRead, http.client.BadStatusLine)):
        detail = getattr(cause, "strerror", None) or type(cause).__name__
        return ModelError("connection", f"the connection to {endpoint.host} failed ({detail})", retry_after=0)
    # The text of such an error may quote a header, and so the key.
    return ModelError("config", f"the address, key or headers cannot be sent ({type(cause).__name__})")


def _status_error(endpoint: Endpoint, response: _Response) -> ModelError:
    status = response.status
    said = error_message(response.body)
    said = one_line(redact(said.replace(endpoint.key, REDACTED) if endpoint.key else said), 200)
    meaning = "a redirect, which is never followed" if 300 <= status < 400 else _MEANINGS.get(status, "")
    message = ": ".join(filter(None, (f"HTTP {status} from {endpoint.host}", meaning, said)))
    advice = response.headers.get("x-should-retry", "").lower()
    may_retry = advice == "true" if advice in ("true", "false") else status in (408, 409, 429) or status >= 500
    return ModelError(f"HTTP {status}", message, retry_after=_requested_wait(response.headers) if may_retry else None)


def _requested_wait(headers: Message) -> float:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            return max(0.0, float(headers.get(name, "")) * unit)
        except ValueError:
            continue
    return 0.0
