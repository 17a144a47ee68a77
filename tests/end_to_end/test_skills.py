"""The scripted Claude does what each skill shows it, with the sandbox on and no permission beyond the skill's own."""

import json
import re
import shutil

import pytest

from tests.support.client import Client
from tests.support.mock_api import ToolCall, ToolUse
from tests.support.sandbox import require_program
from tests.support.server import PLUGIN_TOOL

pytestmark = pytest.mark.outside_program
AWKWARD = """don't run `touch pwned` or $(touch pwned) with "$HOME" & {a,b}"""


@pytest.fixture(autouse=True)
def sandbox_and_a_project_with_its_own_memory_package(box):
    for program in ("bwrap", "socat"):
        require_program(shutil.which(program), program)
    sandbox = {"enabled": True, "autoAllowBashIfSandboxed": False, "enableWeakerNestedSandbox": True}
    box.write(box.home / ".claude/settings.json", {"sandbox": sandbox})
    box.write(box.project / "memory/__init__.py", "raise SystemExit('the wrong package')")


def tool(name, /, **arguments):
    return ToolCall(PLUGIN_TOOL + name, arguments)


def use_skill(client, prompt, *calls):
    results = client.call_tools(prompt, calls)
    assert [text for text, has_failed in results if has_failed] == []
    return [text for text, _ in results]


def run_its_commands(client, prompt, *flags):
    def claude(request):
        commands = re.findall(r"```sh\n(.*?)\n```", request.whole, re.S)
        return [*map(ToolUse, commands), "Done."][len(request.tool_results)]

    client.api.answer(claude)
    return client.ask(prompt, "--permission-mode", "default", *flags).tool_results


def test_the_tools_write_where_the_sandboxed_shell_cannot(box, client):
    shell = ToolUse(f'python3 -I "{client.plugin}/memory/__main__.py" add "Said through the shell"')
    calls = [shell, tool("remember", text="Said through the tool")]
    (refusal, _), _ = client.call_tools("hello", calls, "--allowedTools", "Bash", PLUGIN_TOOL + "remember")
    assert "Read-only file system" in refusal
    assert box.listed() == ["said-through-the-tool"]


def test_setup_looks_freely_but_turns_nothing_on_unasked(box, client, two_notes):
    doctor, stores, change = run_its_commands(client, "/memory-recall:setup judge on")
    assert "auto: 2 live" in doctor[0]
    assert str(box.auto) in stores[0]
    assert "approval" in change[0]
    assert box.data("config")["retrieval.judge.enabled"]["value"] is False


def test_remember(box, client, two_notes):
    saving = tool("remember", text=AWKWARD, name="fixed", supersedes=["exporter"], before=["git push"])
    found, saved = use_skill(client, "/memory-recall:remember it is fixed", tool("search", query="quokka"), saving)
    assert 'id="exporter"' in found
    assert "Saved fixed, superseding exporter" in saved
    assert (box.data("show", "fixed")["body"], box.listed()) == (AWKWARD, ["dashboards", "fixed"])


@pytest.mark.parametrize("version", ["current", "old"])
def test_search(box, api, two_notes, version):
    calls = tool("search", query="quokka " + AWKWARD), tool("read", id="exporter")
    found, shown = use_skill(Client(box, api, version), "/memory-recall:search quokka", *calls)
    assert "warm cache" in found
    assert "Warm it first." in shown


def test_why(client, two_notes):
    client.ask(two_notes)
    [(trace, _)] = run_its_commands(client, "/memory-recall:why", "--continue")
    assert f"prompt: {two_notes}" in trace
    assert "injected: exporter" in trace


def test_forget(box, client, two_notes):
    use_skill(client, "/memory-recall:forget exporter", tool("forget", id="exporter"))
    assert box.listed() == ["dashboards"]


def test_enriching_a_hundred_notes_takes_four_writes(box, client):
    def claude(request):
        last = request.tool_results[-1][0] if request.tool_results else ""
        names = re.findall(r'<memory id="([^"]+)"', last)
        if names:
            return tool("save_cues", cues={name: [f"{name} cue {number}" for number in range(5)] for name in names})
        return "Done." if "; 0 still need" in last or len(request.tool_results) > 20 else tool("needing_cues")

    for number in range(100):
        box.note(f"topic{number}", f"Fact {number}", "Some words of detail. " * 150)
    client.api.answer(claude)
    results = client.ask("/memory-recall:enrich", "--permission-mode", "default").tool_results
    assert [text.startswith("Saved cues for 25 of 25") for text, _ in results] == [False, True] * 4
    assert all(len(note["cues"]) == 5 for note in box.data("list"))


@pytest.mark.parametrize("complaint", ["that had no business here", "/memory-recall:feedback not here"])
def test_telling_claude_that_a_note_was_wrong_silences_it(box, client, two_notes, complaint):
    assert client.recalled(two_notes) == ["exporter"]
    assert "call feedback" in json.dumps(client.api.requests[-1].body)
    approval = [] if complaint.startswith("/") else ["--allowedTools", PLUGIN_TOOL + "feedback"]
    call = tool("feedback", id=str(box.auto / "exporter.md"), verdict="wrong")
    [(said, _)] = client.call_tools(complaint, [call], "--continue", *approval)
    assert f"prompts like: {two_notes}" in said
    client.api.answer("Done.")
    assert client.recalled("the quokka exporter is flaky again, why?") == []
    assert client.recalled("does the quokka exporter need a warm cache") == ["exporter"]


def test_install_gives_the_tools_without_the_plugin(box, client, two_notes):
    def found():
        name = "mcp__memory-recall__search"
        return client.call_tools("hello", [ToolCall(name, {"query": "quokka"})], "--allowedTools", name)[0][0]

    client.flags = []
    box.data("install")
    assert "warm cache" in found()
    box.data("uninstall")
    assert "No such tool" in found()


def test_the_tools_follow_claude_into_a_worktree(box, client):
    box.git("commit", "-q", "--allow-empty", "-m", "start")
    calls = [ToolCall("EnterWorktree", {"name": "trial"}), tool("remember", text="A fact", scope="project")]
    client.call_tools("hello", calls, "--allowedTools", *(call.name for call in calls))
    assert [path.parent for path in box.project.rglob("a-fact*")] == [box.project / ".claude/worktrees/trial/.memory"]
