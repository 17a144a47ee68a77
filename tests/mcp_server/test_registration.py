import json
import os

import pytest

from memory.setup import server_registration

AS_THE_CLIENT_WRITES_IT = """{
  "numStartups": 3,
  "projects": {
    "/tmp/é": {
      "lastPrompt": "half an emoji \\ud83d",
      "lastCost": 0.0123
    }
  },
  "mcpServers": {
    "other": {
      "command": "other"
    }
  }
}"""


@pytest.fixture
def path(box):
    return box.home / ".claude.json"


def test_nothing_else_in_the_file_changes(box, path):
    box.write(path, AS_THE_CLIENT_WRITES_IT).chmod(0o600)
    os.utime(path, (0, 0))
    assert [box.data("install")["changed"] for _ in range(2)] == [True, False]
    assert list(json.loads(path.read_text())["mcpServers"]) == ["other", "memory-recall"]
    assert (path.stat().st_mode & 0o777, path.stat().st_mtime > 0) == (0o600, True)
    assert [box.data("uninstall")["changed"] for _ in range(2)] == [True, False]
    assert path.read_text() == AS_THE_CLIENT_WRITES_IT


def test_the_registered_command_serves(box):
    os.environ["CLAUDE_CONFIG_DIR"] = str(box.root / "config")
    box.data("install")
    server = json.loads((box.root / "config/.claude.json").read_text())["mcpServers"]["memory-recall"]
    run = box.run([server["command"], *server["args"]], b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}')
    assert run.json["result"]["tools"][0]["name"] == "search"


@pytest.mark.parametrize("text", ["{", "[]", '{"mcpServers": 1}', '{"mcpServers": {"memory-recall": {"url": "x"}}}'])
def test_a_file_that_is_not_as_expected_is_left_alone(box, path, text):
    box.write(path, text)
    assert "left alone" in box.cli("install").stderr
    assert (box.cli("uninstall").code, path.read_text()) == (0, text)


def test_what_the_client_writes_meanwhile_is_kept(box, path, monkeypatch):
    box.write(path, "{}")
    write = server_registration.write_atomically

    def write_after_the_client(*args, **options):
        box.write(path, '{"numStartups": 4}')
        write(*args, **options)

    monkeypatch.setattr(server_registration, "write_atomically", write_after_the_client)
    box.data("install")
    assert list(json.loads(path.read_text())) == ["numStartups", "mcpServers"]
