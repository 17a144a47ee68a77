import json
import shutil

import pytest

from tests.support.mock_api import STALL, keep

pytestmark = pytest.mark.outside_program


@pytest.mark.parametrize("loading", ["plugin dir", "marketplace"])
def test_what_reaches_claude_with_and_without_the_judge(box, api, client, two_notes, loading):
    if loading == "marketplace":
        client.install_from_marketplace("--config", "api_key=made-up-plugin-key")
    assert "Warm it first." in client.ask(two_notes).whole
    assert api.requests == []

    box.configure({"retrieval": {"judge": {"enabled": True, "base_url": api.url, "timeout_per_call": 2}}})
    api.answer(keep("dashboards"))
    assert client.recalled(two_notes) == ["dashboards"]
    key = "made-up-plugin-key" if loading == "marketplace" else "made-up-client-key"
    assert api.requests[0].headers["x-api-key"] == key

    api.answer(STALL)
    assert client.recalled(two_notes) == ["exporter"]
    assert len(api.requests) == 2

    box.set("retrieval.enabled", "false")
    assert client.recalled(two_notes) == []
    assert len(api.requests) == 2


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


@pytest.mark.parametrize("gone", ["hooks", "memory"])
def test_the_prompt_goes_through_when_our_files_are_gone(client, two_notes, gone):
    shutil.rmtree(client.plugin / gone)
    request = client.ask(two_notes)
    assert two_notes in request.whole
    assert "<memory" not in request.whole


def test_plugin_and_install_together_inject_once_and_call_once(box, judged, client, two_notes):
    box.data("install")
    judged.answer(keep("exporter"))
    assert client.recalled(two_notes) == ["exporter"]
    assert len(judged.requests) == 1
    client.flags = []
    assert client.recalled(two_notes) == ["exporter"]
    box.data("uninstall")
    assert client.recalled(two_notes) == []


@pytest.mark.parametrize("gone", ["package", "python"])
def test_an_install_whose_package_or_python_is_gone_blocks_no_prompt(box, client, two_notes, gone):
    box.data("install")
    path = box.home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    [hook] = settings["hooks"]["UserPromptSubmit"][0]["hooks"]
    if gone == "package":
        hook["args"][-2] = str(box.root / "removed")
    else:
        hook["command"] = str(box.root / "removed/python")
    box.write(path, settings)
    client.flags = []
    assert two_notes in client.ask(two_notes).whole
