"""The scripted Claude runs the commands that each skill shows it, with no permission beyond the skill's own."""

import re

import pytest

from tests.support.mock_api import ToolUse

pytestmark = pytest.mark.outside_program
AWKWARD = """don't run `touch pwned` or $(touch pwned) with "$HOME" & {a,b}"""


def use_skill(client, prompt, may_fail=False, **replacements):
    """Returns what each command printed."""

    def claude(request):
        commands = re.findall(r"```sh\n(.*?)\n```", request.whole, re.S)
        done = len(results_in(request))
        if done >= len(commands):
            return "Done."
        command = commands[done]
        for placeholder, text in replacements.values():
            command = command.replace(placeholder, text)
        return ToolUse(command)

    client.api.answer(claude)
    results = results_in(client.ask(prompt, *(["--continue"] if "why" in prompt else [])))
    assert results
    assert may_fail or [result["content"] for result in results if result.get("is_error")] == []
    return [str(result["content"]) for result in results]


def results_in(request):
    blocks = (block for message in request.body["messages"] for block in message["content"] if isinstance(block, dict))
    return [block for block in blocks if block["type"] == "tool_result"]


@pytest.fixture(autouse=True)
def a_project_with_its_own_memory_package(box):
    box.write(box.project / "memory/__init__.py", "raise SystemExit('the wrong package')")


def test_setup_looks_freely_but_changes_no_setting_unasked(box, client, two_notes):
    doctor, *changes = use_skill(client, "/memory-recall:setup judge on", may_fail=True)
    assert "auto: 2 live" in doctor
    assert changes
    assert all("approval" in change for change in changes)
    assert box.data("config")["retrieval.judge.enabled"]["value"] is False


def test_remember(box, client, two_notes):
    found, saved = use_skill(
        client,
        "/memory-recall:remember the exporter is fixed",
        subject=("a few words on the subject", "quokka exporter"),
        old=("supersedes:", "supersedes: exporter"),
        fact=("the fact, in one line", AWKWARD),
    )
    assert "exporter" in found
    assert "Saved a-few-words, superseding exporter" in saved
    assert box.data("show", "a-few-words")["description"] == AWKWARD
    assert box.listed() == ["a-few-words", "dashboards"]
    assert not (box.project / "pwned").exists()


def test_search(client, two_notes):
    words = ("the words to look for", "quokka " + AWKWARD)
    found, shown = use_skill(client, "/memory-recall:search quokka", words=words, id=("the-id", "exporter"))
    assert "warm cache" in found
    assert "Warm it first." in shown


def test_why(client, two_notes):
    client.ask(two_notes)
    [trace] = use_skill(client, "/memory-recall:why")
    assert f"prompt: {two_notes}" in trace
    assert "injected: exporter" in trace


def test_forget(box, client, two_notes):
    use_skill(client, "/memory-recall:forget exporter", id=("the-id", "exporter"))
    assert box.listed() == ["dashboards"]


def test_enrich(box, client, two_notes):
    listed, _ = use_skill(client, "/memory-recall:enrich", id=("the-id", "exporter"), cue=("a cue", "metrics vanish"))
    assert "id: exporter" in listed
    assert box.found("metrics vanish") == ["exporter"]
