"""The Model Context Protocol: JSON-RPC on standard input and output, one message a line.

No answer depends on an earlier request, so every revision of the protocol is served.
"""

from __future__ import annotations

import gc
import json
import os
import sqlite3
import sys
import traceback
from contextlib import redirect_stdout
from typing import Any

from memory import __version__
from memory.errors import UserError, warn
from memory.files import decode, parse_json
from memory.library import Library
from memory.mcp.tools import INSTRUCTIONS, TOOLS, Schema, Tool, as_text
from memory.recall.session import caller_folder
from memory.text.strings import one_line, visible

MAX_MESSAGE_BYTES = 4_000_000
PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602
UNSUPPORTED_VERSION = -32022
# Newest first. Until 2025 a client began with `initialize`; since then each request names its revision.
HANDSHAKE_REVISIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
REVISIONS = ("2026-07-28", *HANDSHAKE_REVISIONS)

_META = "io.modelcontextprotocol/"
_SERVER = {"name": "memory-recall", "version": __version__}
_OFFER = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
# An upgrade may change the tools, and asking again costs nothing.
_CACHING = {"ttlMs": 0, "cacheScope": "private"}
_JSON_TYPES = {str: "string", int: "integer", bool: "boolean", list: "array", dict: "object"}


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, **more: object) -> None:
        super().__init__(message)
        self.code, self.more = code, more


def serve() -> None:
    """Serve until standard input ends. Anything else that is printed meanwhile goes to stderr."""
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    with redirect_stdout(sys.stderr):
        while line := source.readline(MAX_MESSAGE_BYTES + 1):
            if len(line) > MAX_MESSAGE_BYTES:
                while line and not line.endswith(b"\n"):
                    line = source.readline(MAX_MESSAGE_BYTES)
                reply: object = _error(None, INVALID_REQUEST, f"a message may have {MAX_MESSAGE_BYTES:,} bytes at most")
            else:
                reply = _reply_to_line(line) if line.strip() else None
            # This closes the call's databases. On Windows an open one cannot be replaced or deleted.
            gc.collect()
            if reply:
                sink.write(json.dumps(reply).encode("ascii") + b"\n")
                sink.flush()


def _reply_to_line(line: bytes) -> object:
    try:
        message = parse_json(decode(line, MAX_MESSAGE_BYTES))
    except UserError as error:
        return _error(None, PARSE_ERROR, f"the message cannot be read: {error}")
    # A batch, which only the revision of 2025-03-26 has.
    if isinstance(message, list) and message:
        return list(filter(None, map(_reply, message)))
    return _reply(message)


def _reply(message: Any) -> dict[str, object] | None:
    """None for a notification or a response."""
    if not isinstance(message, dict):
        return _error(None, INVALID_REQUEST, "a message must be an object")
    method, params = message.get("method"), message.get("params")
    if (isinstance(method, str) and "id" not in message) or (not method and {"result", "error"} & message.keys()):
        return None
    id = _as_integer_if_whole(message.get("id"))
    id = id if type(id) in (str, int) else None
    if id is None or not isinstance(method, str) or message.get("jsonrpc") != "2.0":
        return _error(id, INVALID_REQUEST, 'a request needs "jsonrpc": "2.0", a method, and a string or integer id')
    if not isinstance(params, (dict, type(None))):
        return _error(id, INVALID_PARAMS, "params must be an object")
    try:
        return {"jsonrpc": "2.0", "id": id, "result": _answer(method, params or {})}
    except ProtocolError as error:
        return _error(id, error.code, str(error), **error.more)


def _error(id: object, code: int, message: str, **more: object) -> dict[str, object]:
    """Unlike plain JSON-RPC, MCP leaves out an id that is not known."""
    return {"jsonrpc": "2.0", **({} if id is None else {"id": id}), "error": {"code": code, "message": message, **more}}


def _answer(method: str, params: dict[str, Any]) -> dict[str, object]:
    if method == "initialize":
        asked = params.get("protocolVersion")
        revision = asked if asked in HANDSHAKE_REVISIONS else HANDSHAKE_REVISIONS[0]
        return {"protocolVersion": revision, "serverInfo": _SERVER, **_OFFER}
    meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
    is_stateless = _is_stateless(meta)
    result: dict[str, object]
    if method == "server/discover":
        result, is_stateless = {"supportedVersions": REVISIONS, **_OFFER, **_CACHING}, True
    elif method == "tools/list":
        result = {"tools": [tool.definition() for tool in TOOLS.values()], **(_CACHING if is_stateless else {})}
    elif method == "tools/call":
        name = params.get("name")
        if not isinstance(name, str) or name not in TOOLS:
            raise ProtocolError(INVALID_PARAMS, f"there is no such tool; the tools are {', '.join(TOOLS)}")
        text, has_failed = call_tool(name, params.get("arguments"), str(meta.get("claudecode/toolUseId", "")))
        result = {"content": [{"type": "text", "text": text}], "isError": has_failed}
    elif method == "ping":
        result = {}
    else:
        raise ProtocolError(METHOD_NOT_FOUND, f"there is no method {method[:100]!r}")
    return {**result, "resultType": "complete", "_meta": {_META + "serverInfo": _SERVER}} if is_stateless else result


def _is_stateless(meta: dict[str, Any]) -> bool:
    if _META + "protocolVersion" not in meta:
        return False
    revision = meta[_META + "protocolVersion"]
    if isinstance(revision, str) and revision not in REVISIONS:
        data = {"supported": REVISIONS, "requested": revision}
        raise ProtocolError(UNSUPPORTED_VERSION, "this revision of the protocol is not supported", data=data)
    if not isinstance(revision, str) or not isinstance(meta.get(_META + "clientCapabilities"), dict):
        raise ProtocolError(INVALID_PARAMS, "_meta needs the protocol's version and the client's capabilities")
    return True


def call_tool(name: str, arguments: object, tool_use_id: str = "") -> tuple[str, bool]:
    """The text for Claude, and whether the call failed. This is the server's error boundary."""
    try:
        checked = _checked_arguments(TOOLS[name], arguments)
        # Opened for each call, since notes, settings and Claude's folder change while the server runs.
        launch_folder = os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()
        library = Library(caller_folder(tool_use_id) or launch_folder, launch_folder)
        for problem in library.config.problems:
            warn(problem)
        return TOOLS[name].run(library, **checked), False
    except (UserError, OSError, sqlite3.OperationalError) as error:
        return as_text(one_line(str(error), 2000)), True
    except Exception as error:
        # The exception's message is left out, since it may quote a prompt or a key.
        place = traceback.extract_tb(error.__traceback__)[-1]
        return f"memory-recall has a bug: {type(error).__name__} at {place.filename}:{place.lineno}", True


def _checked_arguments(tool: Tool, arguments: object) -> dict[str, Any]:
    """Drops null arguments and invisible characters. An error says how to fix the call."""
    if not isinstance(arguments, (dict, type(None))):
        raise UserError("the arguments must be an object")
    given = {name: value for name, value in (arguments or {}).items() if value is not None}
    for name in given.keys() - tool.arguments.keys():
        raise UserError(f"there is no argument {name[:50]!r}; there are: {', '.join(tool.arguments) or 'none'}")
    for name in tool.required:
        if name not in given:
            raise UserError(f"{name} is required")
    return {name: _checked_value(name, value, tool.arguments[name]) for name, value in given.items()}


def _checked_value(name: str, value: Any, schema: Schema) -> Any:
    value = _as_integer_if_whole(value)
    if _JSON_TYPES.get(type(value)) != schema["type"]:
        raise UserError(f"{name} must be a JSON {schema['type']}")
    if value not in schema.get("enum", [value]):
        raise UserError(f"{name} must be one of {', '.join(schema['enum'])}")
    if isinstance(value, int):
        if value < schema.get("minimum", value):
            raise UserError(f"{name} must be {schema['minimum']} or more")
        if value > schema.get("maximum", value):
            raise UserError(f"{name} must be {schema['maximum']} or less")
        return value
    for keyword, unit in (("maxLength", "characters"), ("maxItems", "items"), ("maxProperties", "keys")):
        if len(value) > schema.get(keyword, len(value)):
            raise UserError(f"{name} may have {schema[keyword]:,} {unit} at most")
    if isinstance(value, list):
        return [_checked_value(f"each of {name}", item, schema["items"]) for item in value]
    return visible(value) if isinstance(value, str) else value


def _as_integer_if_whole(value: Any) -> Any:
    """In JSON Schema, 5.0 is an integer."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
