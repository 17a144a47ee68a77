import json
import os
import re
import shlex
import shutil
import sys

import pytest

from tests.support.mock_api import STALL, ToolCall, keep
from tests.support.sandbox import ROOT
from tests.support.server import PLUGIN_TOOL

pytestmark = pytest.mark.outside_program


@pytest.mark.parametrize("loading", ["plugin dir", "marketplace"])
def test_what_reaches_claude_with_and_without_the_judge(box, api, client, two_notes, loading):
    if loading == "marketplace":
        client.install_from_marketplace("--config", "api_key=made-up-plugin-key")
    assert "Warm it first." in client.ask(two_notes).whole
    assert api.requests == []

    box.configure({"retrieval": {"judge": {"enabled": True, "base_url": api.url, "timeout_per_call": 12}}})
    api.answer(keep("dashboards"))
    assert client.recalled(two_notes) == ["dashboards"]
    key = "made-up-plugin-key" if loading == "marketplace" else "made-up-client-key"
    assert api.requests[0].headers["x-api-key"] == key

    box.set("retrieval.judge.timeout_per_call", "0.5")
    api.answer(STALL)
    assert client.recalled(two_notes) == ["exporter"]

    box.set("retrieval.enabled", "false")
    api.requests.clear()
    assert client.recalled(two_notes) == []
    assert api.requests == []


def test_a_note_arrives_once_and_again_after_compaction(client, two_notes):
    assert client.recalled(two_notes) == ["exporter"]
    assert client.recalled(two_notes, "--continue") == ["exporter"]
    client.run("-p", "/compact", "--continue", *client.flags)
    assert client.recalled("what is two plus two", "--continue") == []
    assert client.recalled(two_notes, "--continue") == ["exporter"]


def test_a_follow_up_is_searched_with_the_real_transcript(client, two_notes):
    client.api.answer("Shall I look into the flaky quokka exporter?")
    assert client.recalled("good morning") == []
    assert client.recalled("yes, do it", "--continue") == ["exporter"]


def test_the_manifests_are_valid(client):
    for manifest in ("plugin.json", "marketplace.json"):
        run = client.run("plugin", "validate", "--strict", str(client.plugin / ".claude-plugin" / manifest))
        assert "passed" in run.stdout


def test_the_debug_file_shows_the_hooks_stderr(box, client, two_notes):
    client.environment["MEMORY_RECALL_DEBUG"] = "1"
    client.ask(two_notes, "--debug-file", str(box.root / "debug.log"))
    assert "memory-recall: terms:" in (box.root / "debug.log").read_text()


def test_the_prompt_goes_through_when_our_files_are_gone(client, two_notes):
    for folder in ("hooks", "memory"):
        shutil.rmtree(client.plugin / folder)
    request = client.ask(two_notes)
    assert two_notes in request.whole
    assert "<memory" not in request.whole


def test_the_status_tool_knows_that_plugin_dir_loaded_it(client):
    tool = PLUGIN_TOOL + "status"
    [(text, _)] = client.call_tools("hello", [ToolCall(tool, {})], "--allowedTools", tool)
    assert "registered by --plugin-dir" in text


@pytest.fixture
def claude_on_path(client):
    os.environ.update(client.environment, PATH=f"{os.path.dirname(client.program)}:{os.environ['PATH']}")
    client.flags = []


def run_doctors_fix(box, client, problem):
    """Run the first command in the fix for this problem."""
    [fix] = [check["fix"] for check in box.cli("doctor", "--json").json["checks"] if problem in check["detail"]]
    program, *args = shlex.split(re.search("`([^`]+)`", fix)[1])
    assert (client.run if program == "claude" else box.cli)(*args).code == 0


def assert_all_is_well(box, client, prompt):
    assert box.cli("doctor").stdout.endswith("All is well.\n")
    assert client.recalled(prompt) == ["exporter"]


def test_install_gives_claude_the_hooks_and_the_tools_until_uninstall(box, client, two_notes, claude_on_path):
    assert [box.data("install")["changed"] for _ in range(2)] == [True, False]
    assert_all_is_well(box, client, two_notes)
    assert "mcp__memory-recall__search" in json.dumps(client.ask("hello").body)
    assert [box.data("uninstall")["changed"] for _ in range(2)] == [True, False]
    assert (client.recalled(two_notes), "memory-recall" in client.run("mcp", "list").stdout) == ([], False)


def test_install_replaces_an_earlier_server_and_keeps_its_variables(box, client, claude_on_path):
    earlier = ["/gone/python", "/gone/memory/__main__.py", "mcp"]
    client.run("mcp", "add", "--scope", "user", "memory-recall", "--env", "NAME=a b=c", "--", *earlier)
    box.data("install")
    server = json.loads((box.home / ".claude.json").read_text())["mcpServers"]["memory-recall"]
    assert (server["env"], server["args"][-2]) == ({"NAME": "a b=c"}, str(ROOT / "memory/__main__.py"))


def test_doctors_fixes_for_no_registration_and_for_two(box, client, two_notes, claude_on_path):
    run_doctors_fix(box, client, "not registered")
    box.data("install")
    run_doctors_fix(box, client, "registered twice")
    assert_all_is_well(box, client, two_notes)


def test_doctors_fix_for_two_plugins(box, client, two_notes, claude_on_path):
    other = shutil.copytree(client.plugin, box.root / "other")
    manifest = other / ".claude-plugin/marketplace.json"
    box.write(manifest, {**json.loads(manifest.read_text()), "name": "other"})
    client.install_from_marketplace()
    client.run("plugin", "install", "memory-recall", "--marketplace", str(other))
    run_doctors_fix(box, client, "registered twice")
    assert_all_is_well(box, client, two_notes)


def test_doctors_fix_for_a_moved_plugin(box, client, two_notes, claude_on_path):
    client.install_from_marketplace()
    client.plugin = client.plugin.rename(box.root / "moved")
    run_doctors_fix(box, client, "moved or deleted")
    client.install_from_marketplace()
    assert_all_is_well(box, client, two_notes)


@pytest.mark.parametrize("gone", [str(ROOT), sys.executable], ids=["package", "python"])
def test_an_install_whose_package_or_python_is_gone_blocks_no_prompt(box, client, two_notes, gone):
    box.data("install")
    path = box.home / ".claude/settings.json"
    box.write(path, path.read_text().replace(json.dumps(gone), '"/gone"'))
    client.flags = []
    request = client.ask(two_notes)
    assert (two_notes in request.whole, "<memory" in request.whole) == (True, False)
