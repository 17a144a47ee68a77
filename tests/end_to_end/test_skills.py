"""The scripted Claude does what each skill shows it, with the sandbox on and no permission beyond the skill's own."""

import json
import os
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


def test_setup_goes_through_the_first_day_with_no_approval(box, client):
    box.write(box.project / "docs/adr/0001-plans.md", "# Show the plan\n\nNever apply without showing the plan.")
    triggers = {"0001-plans": {"before": ["terraform apply"]}}
    status, _, listed, saved, *_ = use_skill(
        client,
        "/memory-recall:setup",
        tool("status"),
        tool("add_store", place="docs/adr"),
        tool("needing_cues"),
        tool("save_cues", cues={"0001-plans": ["roll out the cluster"]}, triggers=triggers),
        tool("past_prompts"),
        tool("search", query="pnpm"),
        tool("remember", text="Use pnpm", before=["npm install"]),
    )
    assert ("docs/adr: decision records" in status, "Recall does not work" in status) == (True, False)
    assert ('id="0001-plans"' in listed, "`terraform apply`" in saved) == (True, True)
    assert box.listed() == ["0001-plans", "use-pnpm"]


@pytest.mark.parametrize("version", ["current", "old"])
@pytest.mark.parametrize("mode", ["default", "bypassPermissions"])
def test_claude_cannot_turn_a_model_on_without_the_user(box, api, version, mode):
    client, calls = Client(box, api, version), [tool("set_feature", feature="capture", on=True), tool("status")]
    client.environment["IS_SANDBOX"] = "1"
    api.answer(lambda request: [*calls, "Done."][len(request.tool_results)])
    allowed = [call.name for call in calls]
    results = client.ask("/memory-recall:setup", "--permission-mode", mode, "--allowedTools", *allowed).tool_results
    assert [has_failed for _, has_failed in results] == [True, False]
    assert box.data("config")["curation.auto_capture"]["value"] is False


def test_the_user_turns_a_model_on_by_approving_the_tool(box, client):
    box.configure({"retrieval": {"judge": {"enabled": False}}})
    call = tool("set_feature", feature="judge", on=True)
    client.api.answer(lambda request: "It is switched." if request.tool_results else call)
    with client.terminal() as terminal:
        terminal.submit("/memory-recall:setup judge on")
        terminal.wait_for("Do you want to proceed?")
        assert box.data("config")["retrieval.judge.enabled"]["value"] is False
        terminal.choose(1)
        terminal.wait_for("It is switched.")
    assert box.data("config")["retrieval.judge.enabled"]["value"] is True


def test_a_rule_learned_from_past_prompts_blocks_a_command_in_the_next_session(box, client):
    """Claude Code signs in with a helper, so the hooks see no key."""
    settings = box.home / ".claude/settings.json"
    key = client.environment.pop("ANTHROPIC_API_KEY")
    box.write(settings, {**json.loads(settings.read_text()), "apiKeyHelper": f"echo {key}"})
    old = {"display": "stop, never touch the lock", "timestamp": 1_772_366_400_000, "project": str(box.project)}
    box.write(box.home / ".claude/history.jsonl", json.dumps({**old, "sessionId": "expired"}) + "\n")
    client.ask("why did you touch the lock again?")

    def claude(request):
        if not request.tool_results:
            return tool("past_prompts")
        sessions = set(re.findall(r"session (\d+): .*touch the lock", request.tool_results[0][0]))
        saving = tool("remember", text="Never touch the lock. The build owns it.", before=["touch lock"])
        return saving if len(sessions) == 2 and len(request.tool_results) == 1 else "Done."

    client.api.answer(claude)
    client.ask("/memory-recall:learn", "--permission-mode", "default")
    assert box.listed() == ["never-touch-the-lock-the-build-owns-it"]
    [(reason, has_failed)] = client.call_tools("tidy up", [ToolUse("touch lock")], "--allowedTools", "Bash")
    assert (has_failed, "Never touch the lock" in reason, (box.project / "lock").exists()) == (True, True, False)
    assert all(request.body.get("tools") for request in client.api.requests)


def test_remember(box, client, two_notes):
    saving = tool("remember", text=AWKWARD, name="fixed", supersedes=["exporter"], before=["git push"])
    found, saved = use_skill(client, "/memory-recall:remember it is fixed", tool("search", query="quokka"), saving)
    assert 'id="exporter"' in found
    assert "Saved fixed" in saved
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


def test_enrich_takes_a_page_of_long_notes_at_a_time(box, client):
    def claude(request):
        last = request.tool_results[-1][0] if request.tool_results else ""
        names = re.findall(r'<memory id="([^"]+)"', last)
        if names:
            return tool("save_cues", cues={name: [f"{name} cue {number}" for number in range(5)] for name in names})
        return "Done." if "; 0 left" in last or len(request.tool_results) > 20 else tool("needing_cues")

    for number in range(30):
        box.note(f"topic{number}", f"Fact {number}", "Some words of detail. " * 150)
    client.api.answer(claude)
    results = client.ask("/memory-recall:enrich", "--permission-mode", "default").tool_results
    assert [text.startswith("Enriched") for text, _ in results] == [False, True] * 3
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
    os.environ["PATH"] += os.pathsep + os.path.dirname(client.program)
    box.data("install")
    assert "warm cache" in found()
    box.data("uninstall")
    assert "No such tool" in found()


def test_the_tools_follow_claude_into_a_worktree(box, client):
    box.git("commit", "-q", "--allow-empty", "-m", "start")
    calls = [ToolCall("EnterWorktree", {"name": "trial"}), tool("remember", text="A fact", scope="project")]
    client.call_tools("hello", calls, "--allowedTools", *(call.name for call in calls))
    assert [path.parent for path in box.project.rglob("a-fact*")] == [box.project / ".claude/worktrees/trial/.memory"]
