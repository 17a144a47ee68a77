"""Calling the MCP tools."""

import json
import subprocess
import sys

from memory.mcp.server import call_tool
from tests.support.sandbox import ROOT

PLUGIN_TOOL = "mcp__plugin_memory-recall_notes__"


def server_argv():
    [server] = json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["mcpServers"].values()
    return [sys.executable, *(arg.replace("${CLAUDE_PLUGIN_ROOT}", str(ROOT)) for arg in server["args"])]


class Tools:
    """The tools, called in this process."""

    def attempt(self, tool, arguments):
        return call_tool(tool, arguments)

    def call(self, tool, **arguments):
        text, has_failed = self.attempt(tool, arguments)
        assert not has_failed, text
        return text

    def refusal(self, tool, **arguments):
        text, has_failed = self.attempt(tool, arguments)
        assert has_failed, text
        return text


class Server(Tools):
    """The real server's process, spoken to line by line."""

    def __init__(self, **options):
        self.process = subprocess.Popen(server_argv(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """It ends with its input, and has printed nothing that was not asked for."""
        assert (self.process.communicate(timeout=30)[0], self.process.returncode) == (b"", 0)

    def send(self, message):
        self.process.stdin.write((message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n")
        self.process.stdin.flush()

    def exchange(self, message):
        self.send(message)
        return json.loads(self.process.stdout.readline())

    def request(self, method, **params):
        return self.exchange({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})

    def attempt(self, tool, arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)["result"]
        return result["content"][0]["text"], result["isError"]
