"""JSON-RPC on standard input and output, one message a line."""

from __future__ import annotations

import gc
import json
import sys
from contextlib import redirect_stdout
from typing import Any, BinaryIO

from memory.mcp.protocol import INVALID_PARAMS, INVALID_REQUEST, PARSE_ERROR, ProtocolError, answer

MAX_MESSAGE_BYTES = 4_000_000


def serve() -> None:
    """Until standard input ends. Whatever else is printed meanwhile goes to stderr."""
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    with redirect_stdout(sys.stderr):
        while line := source.readline(MAX_MESSAGE_BYTES + 1):
            if len(line) > MAX_MESSAGE_BYTES:
                _skip_rest(line, source)
                reply: object = _failure(None, INVALID_REQUEST, f"a message may have {MAX_MESSAGE_BYTES:,} bytes")
            else:
                reply = _reply_to_line(line) if line.strip() else None
            # This closes the call's databases. While one is open, Windows lets nobody replace or delete it.
            gc.collect()
            if reply:
                sink.write(json.dumps(reply).encode("ascii") + b"\n")
                sink.flush()


def _skip_rest(piece: bytes, source: BinaryIO) -> None:
    while piece and not piece.endswith(b"\n"):
        piece = source.readline(MAX_MESSAGE_BYTES)


def _reply_to_line(line: bytes) -> object:
    try:
        message = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return _failure(None, PARSE_ERROR, "the message is not JSON in UTF-8")
    # Only the revision of 2025-03-26 has batches.
    if isinstance(message, list) and message:
        return list(filter(None, map(_reply, message)))
    return _reply(message)


def _reply(message: Any) -> dict[str, object] | None:
    """None for a notification, and for a response, since we ask nothing."""
    if not isinstance(message, dict):
        return _failure(None, INVALID_REQUEST, "a message must be an object")
    method, params = message.get("method"), message.get("params")
    if (isinstance(method, str) and "id" not in message) or (not method and {"result", "error"} & message.keys()):
        return None
    id = message["id"] if type(message.get("id")) in (str, int) else None
    if id is None or not isinstance(method, str) or message.get("jsonrpc") != "2.0":
        return _failure(id, INVALID_REQUEST, 'a request needs "jsonrpc": "2.0", a method, and a text or integer id')
    if not isinstance(params, (dict, type(None))):
        return _failure(id, INVALID_PARAMS, "params must be an object")
    try:
        return {"jsonrpc": "2.0", "id": id, "result": answer(method, params or {})}
    except ProtocolError as error:
        return _failure(id, error.code, str(error), **error.more)


def _failure(id: object, code: int, message: str, **more: object) -> dict[str, object]:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message, **more}}
