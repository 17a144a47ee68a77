import asyncio
import json
import os
import random
import sys

import pytest

from memory.mcp.server import MAX_MESSAGE_BYTES
from memory.mcp.tools import TOOLS
from tests.support.server import server_argv

VERSION, CAPABILITIES = "io.modelcontextprotocol/protocolVersion", "io.modelcontextprotocol/clientCapabilities"


@pytest.mark.skipif(sys.version_info < (3, 11), reason="the protocol's SDK needs Python 3.11")
@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_with_the_protocols_own_sdk(box, mode, revision):
    import jsonschema
    import mcp

    async def converse():
        command, *args = server_argv()
        start = mcp.StdioServerParameters(command=command, args=args, env=dict(os.environ), cwd=box.project)
        async with mcp.Client(start, mode=mode, read_timeout_seconds=60) as client:
            assert client.protocol_version == revision
            tools = (await client.list_tools()).tools
            read_only = {tool.name for tool in tools if tool.annotations.read_only_hint}
            assert read_only == {"search", "read", "needing_cues", "past_prompts", "status"}
            assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["edit", "forget"]
            for tool in tools:
                jsonschema.Draft202012Validator.check_schema(tool.input_schema)
            assert not (await client.call_tool("remember", {"text": "Größe counts in 字節"})).is_error
            assert (await client.call_tool("search", {})).is_error
            with pytest.raises(mcp.MCPError):
                await client.call_tool("delete", {})
            return (await client.call_tool("search", {"query": "größe"})).content[0].text

    assert "Größe counts in 字節" in asyncio.run(converse())


@pytest.mark.parametrize(("asked", "given"), [("2024-11-05",) * 2, ("2026-07-28", "2025-11-25"), ([], "2025-11-25")])
def test_the_handshake_settles_on_a_revision_that_has_one(server, asked, given):
    assert server.request("initialize", protocolVersion=asked)["result"]["protocolVersion"] == given


def test_a_stateless_request_is_checked_by_itself(server):
    listed = server.request("tools/list", _meta={VERSION: "2026-07-28", CAPABILITIES: {}})["result"]
    assert (listed["resultType"], listed["ttlMs"], listed["cacheScope"]) == ("complete", 0, "private")
    assert server.request("tools/list", _meta={VERSION: "2026-07-28"})["error"]["code"] == -32602
    error = server.request("tools/list", _meta={VERSION: "2031-01-01", CAPABILITIES: {}})["error"]
    assert (error["code"], error["data"]["requested"]) == (-32022, "2031-01-01")
    assert "2026-07-28" in error["data"]["supported"]


def test_the_tools_cost_little_context(server):
    assert len(json.dumps(server.request("tools/list")["result"])) < 7000


def test_a_bad_message_gets_its_error_and_the_server_lives_on(server):
    ping = {"jsonrpc": "2.0", "id": 0, "method": "ping"}
    for message, code in (
        (b"{not json", -32700),
        (b'"\xff"', -32700),
        (b"[" * 100_000, -32700),
        (b"x" * (2 * MAX_MESSAGE_BYTES + 5), -32600),
        ([], -32600),
        (7, -32600),
        ({**ping, "id": None}, -32600),
        ({**ping, "jsonrpc": "1.0"}, -32600),
        ({**ping, "params": []}, -32602),
        ({**ping, "method": "resources/list"}, -32601),
        ({**ping, "method": "tools/call", "params": {"name": ["search"]}}, -32602),
    ):
        reply = server.exchange(message)
        assert (reply["error"]["code"], reply.get("id", 0)) == (code, 0)
    notification = {"jsonrpc": "2.0", "method": "notifications/cancelled"}
    for unanswered in (b"", notification, [notification], {"jsonrpc": "2.0", "id": 3, "result": {}}):
        server.send(unanswered)
    assert server.exchange([notification, ping]) == [{"jsonrpc": "2.0", "id": 0, "result": {}}]
    assert server.exchange(b"\xef\xbb\xbf" + json.dumps(ping).encode() + b"\r")["result"] == {}


def test_no_arguments_reach_a_bug(server):
    rng = random.Random(4)
    texts = ["", " ", "exporter", "\0", "\ud83d", "../../x", "a\n---\nb: c", '" OR *', "é" * 1500, "wrong", "missed"]
    values = [*texts, None, True, 0, -1, 3, 10**30, 1.5, [], texts[:8], [[]], {}, dict.fromkeys(texts, texts), {"a": 1}]
    failures = []
    for _ in range(150):
        name = rng.choice([name for name in TOOLS if name != "status"])
        tool = TOOLS[name]
        names = [*tool.required, *rng.sample(list(tool.arguments), min(len(tool.arguments), rng.randrange(3)))]
        text, has_failed = server.attempt(name, {key: rng.choice(rng.choice([texts, values])) for key in names})
        assert "has a bug" not in text
        failures.append(has_failed)
    assert 25 < sum(failures) < 135
