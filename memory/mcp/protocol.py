"""The methods of the Model Context Protocol. No answer depends on an earlier request, so every revision is served."""

from __future__ import annotations

from typing import Any

from memory import __version__
from memory.claude.server_folders import CALL_ID
from memory.mcp.calling import call
from memory.mcp.catalog import INSTRUCTIONS, TOOLS, definition

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602
UNSUPPORTED_VERSION = -32022
# The newest first. Up to 2025 a client begins with `initialize`; since then each request names its revision.
HANDSHAKE_REVISIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
STATELESS_REVISIONS = ("2026-07-28",)
_REVISIONS = STATELESS_REVISIONS + HANDSHAKE_REVISIONS

_META = "io.modelcontextprotocol/"
_SERVER = {"name": "memory-recall", "version": __version__}
_OFFER = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
# An upgrade may change the tools, and asking again costs nothing.
_CACHING = {"ttlMs": 0, "cacheScope": "private"}


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, **more: object) -> None:
        super().__init__(message)
        self.code, self.more = code, more


def answer(method: str, params: dict[str, Any]) -> dict[str, object]:
    if method == "initialize":
        asked = params.get("protocolVersion")
        revision = asked if asked in HANDSHAKE_REVISIONS else HANDSHAKE_REVISIONS[0]
        return {"protocolVersion": revision, "serverInfo": _SERVER, **_OFFER}
    is_stateless = _is_stateless(params.get("_meta"))
    result: dict[str, object]
    if method == "server/discover":
        result, is_stateless = {"supportedVersions": _REVISIONS, **_OFFER, **_CACHING}, True
    elif method == "tools/list":
        result = {"tools": list(map(definition, TOOLS)), **(_CACHING if is_stateless else {})}
    elif method == "tools/call":
        result = _call(params)
    elif method == "ping":
        result = {}
    else:
        raise ProtocolError(METHOD_NOT_FOUND, f"there is no method {method[:100]!r}")
    return {**result, "resultType": "complete", "_meta": {_META + "serverInfo": _SERVER}} if is_stateless else result


def _is_stateless(meta: object) -> bool:
    if not isinstance(meta, dict) or _META + "protocolVersion" not in meta:
        return False
    revision = meta[_META + "protocolVersion"]
    if isinstance(revision, str) and revision not in _REVISIONS:
        data = {"supported": _REVISIONS, "requested": revision}
        raise ProtocolError(UNSUPPORTED_VERSION, "this revision of the protocol is not supported", data=data)
    if not isinstance(revision, str) or not isinstance(meta.get(_META + "clientCapabilities"), dict):
        raise ProtocolError(INVALID_PARAMS, "_meta needs the protocol's version and the client's capabilities")
    return True


def _call(params: dict[str, Any]) -> dict[str, object]:
    name = params.get("name")
    if not isinstance(name, str) or name not in TOOLS:
        raise ProtocolError(INVALID_PARAMS, f"there is no such tool; the tools are {', '.join(TOOLS)}")
    meta = params.get("_meta")
    call_id = str(meta.get(CALL_ID, "")) if isinstance(meta, dict) else ""
    text, has_failed = call(name, params.get("arguments"), call_id)
    return {"content": [{"type": "text", "text": text}], "isError": has_failed}
