import json
import os
import shlex
import sys
import sysconfig

import pytest

from memory.judge import Validation, VerdictCache
from memory.library import Library
from tests.support.client import copy_of_plugin
from tests.support.sandbox import ROOT
from tests.support.session import Session

THEIRS = {
    "model": "é",
    "hooks": {
        "UserPromptSubmit": [{"hooks": [{"type": "command", "command": "echo"}]}],
        "Notification": [{"hooks": [{"type": "command", "command": "python3", "args": ["-m", "memory.entry"]}]}],
        "Stop": [],
        "PreCompact": None,
        "comment": "mine",
    },
}


@pytest.fixture
def settings(box):
    return box.home / ".claude/settings.json"


@pytest.fixture(autouse=True)
def no_claude_command(box):
    os.environ["PATH"] = os.path.dirname(sys.executable)


def test_install_keeps_other_settings_is_repeatable_and_is_undone(box, settings):
    real = box.write(box.home / "dotfiles/settings.json", "\ufeff" + json.dumps(THEIRS))
    real.chmod(0o640)
    settings.parent.mkdir()
    settings.symlink_to(real)
    assert [box.data("install")["changed"] for _ in range(2)] == [True, False]
    theirs, ours = json.loads(real.read_text("utf-8"))["hooks"]["UserPromptSubmit"]
    assert (theirs, ours["hooks"][0]["command"]) == (THEIRS["hooks"]["UserPromptSubmit"][0], sys.executable)
    assert [box.data("uninstall")["changed"] for _ in range(2)] == [True, False]
    assert (json.loads(real.read_text("utf-8")), real.stat().st_mode & 0o777) == (THEIRS, 0o640)
    assert settings.is_symlink()


def test_uninstall_keeps_a_hook_that_the_user_added_to_our_group(box, settings):
    box.data("install")
    document, theirs = json.loads(settings.read_text()), {"type": "command", "command": "echo"}
    document["hooks"]["SessionStart"][0]["hooks"].append(theirs)
    box.write(settings, document)
    assert not box.data("install")["changed"]
    box.data("uninstall")
    assert json.loads(settings.read_text()) == {"hooks": {"SessionStart": [{"hooks": [theirs]}]}}


def test_install_registers_what_the_plugin_does(box, settings):
    box.data("install")
    plugin = (ROOT / "hooks.json").read_text().replace("${CLAUDE_PLUGIN_ROOT}", str(ROOT))
    plugin = plugin.replace('"python3"', json.dumps(sys.executable))
    assert json.loads(settings.read_text())["hooks"] == json.loads(plugin)["hooks"]


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_an_earlier_releases_hooks_are_flagged_and_replaced(box, settings, release):
    box.data("install")
    current = json.loads(settings.read_text())
    earlier = (ROOT / f"tests/formats/settings-{release}.json").read_text()
    earlier = earlier.replace("/package", str(ROOT)).replace("/python", sys.executable)
    box.write(settings, earlier)
    run = box.cli("doctor")
    assert (run.code, "outdated" in run.stdout, "fix: run `memory install`" in run.stdout) == (1, True, True)
    box.data("install")
    assert (json.loads(settings.read_text()), box.cli("doctor").code) == (current, 0)
    box.write(settings, earlier)
    box.data("uninstall")
    assert json.loads(settings.read_text()) == {}


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": "x"}', '{"hooks": {"SessionEnd": {"a": 1}}}'])
def test_settings_that_cannot_be_understood_are_left_alone(box, settings, text):
    box.write(settings, text)
    run = box.cli("install")
    assert (run.code, "left alone" in run.stderr, settings.read_text()) == (1, True, text)


def test_without_a_claude_command_install_prints_one_that_starts_the_server(box):
    run = box.cli("install")
    words = shlex.split(run.stderr.partition("run: ")[2])
    assert (run.code, words[:7]) == (0, ["claude", "mcp", "add", "--scope", "user", "memory-recall", "--"])
    assert not (box.home / ".claude.json").exists()
    tools = box.run(words[7:], b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}').json["result"]["tools"]
    assert "search" in [tool["name"] for tool in tools]


@pytest.mark.parametrize("text", ["{", "[]", '{"mcpServers": {"memory-recall": {"url": "x"}}}'])
def test_a_server_list_that_is_not_as_expected_is_left_alone(box, text):
    path = box.write(box.home / ".claude.json", text)
    for command in ("install", "uninstall"):
        run = box.cli(command)
        assert (run.code, "claude mcp" in run.stderr, path.read_text()) == (0, False, text)
    assert "the MCP server was not registered" in box.cli("install").stderr


def test_install_beside_the_plugin_warns(box, settings):
    box.write(settings, {"enabledPlugins": {"memory-recall@a": True, "memory-recall@b": False}})
    warnings = box.cli("install").stderr
    assert ("`claude plugin disable memory-recall@a`" in warnings, "memory-recall@b" in warnings) == (True, False)


def test_uninstall_deletes_history_and_caches_and_keeps_notes_and_decisions(box, settings):
    box.write(settings, {"enabledPlugins": {"memory-recall@memory-recall": True}})
    box.data("add", "--name", "exporter", "The quokka exporter is flaky")
    box.note("logo", "The logo is teal", folder=box.auto)
    box.data("forget", "logo")
    box.data("feedback", "exporter", "--missed", "--prompt", "the nightly dump broke")
    box.set("retrieval.max_hints", "1")
    Session(box).say("is the quokka exporter flaky in Zanzibar")
    box.data("report")
    box.note("draft", "The font is serif", status="pending")
    library = Library(str(box.project))
    library.annotate(library.find("draft"), source="user: use the font from Zanzibar")
    VerdictCache().put("a draft", "a source", Validation("accept", "The user mentioned Zanzibar."))
    VerdictCache().override("a draft", "a source", "reject", "maintainer")
    for name in ("activity.db.damaged-1", "activity.db-journal"):
        box.write(box.state / name, "Zanzibar")
    own_file = box.write(box.state / "todo.txt", "Mine")

    assert "`claude plugin uninstall memory-recall@memory-recall`" in box.cli("uninstall").stderr
    files = [path for path in box.state.rglob("*") if path.is_file()]
    assert [path for path in files if b"zanzibar" in path.read_bytes().lower()] == []
    assert [name for name in ("activity.db", "cache", "report.html") if (box.state / name).exists()] == []
    assert (box.listed(), own_file.exists(), box.data("report")["facts"]["prompts"]) == (["exporter"], True, 0)
    assert "the nightly dump broke" in box.cli("feedback", "--list").stdout
    assert box.data("config")["retrieval.max_hints"]["value"] == 1
    assert VerdictCache().get("a draft", "a source").verdict == "reject"


def test_uninstall_can_keep_the_history(box):
    box.data("install")
    box.note("exporter", "The quokka exporter is flaky")
    Session(box).say("the quokka exporter")
    assert box.data("uninstall", "--keep-history")["changed"]
    assert box.data("report")["facts"]["prompts"] == 1


def test_uninstall_does_not_empty_a_folder_that_the_cache_links_to(box):
    other = box.write(box.root / "scratch/other.txt", "Not ours")
    box.state.mkdir(parents=True)
    (box.state / "cache").symlink_to(other.parent)
    assert (box.cli("uninstall").code, other.exists()) == (0, True)


@pytest.mark.outside_program
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(box, settings, source):
    os.environ["PATH"] = box.base_environment["PATH"]
    clone, venv = copy_of_plugin(box.root / "clone"), box.root / "a venv"
    # Offline, with the setuptools of the tests' own environment.
    building = {**os.environ, "PYTHONPATH": sysconfig.get_path("purelib")}
    offline = ("--no-index", "--no-build-isolation")

    def pip(*args):
        run = box.run([sys.executable, "-m", "pip", "--disable-pip-version-check", *map(str, args)], env=building)
        assert run.code == 0, run.stderr

    box.run([sys.executable, "-m", "venv", "--without-pip", str(venv)])
    if source == "wheel":
        pip("wheel", *offline, "--wheel-dir", box.root / "dist", clone)
        [requirement] = (box.root / "dist").iterdir()
    else:
        for args in (["init"], ["add", "."], ["commit", "-m", "all"]):
            box.git(*args, cwd=clone)
        requirement = f"git+{clone.as_uri()}"
    pip("--python", venv / "bin/python", "install", *offline, requirement)

    def memory(*args):
        return box.run([str(venv / "bin/memory"), *args])

    assert "recalled orders-migrations" in memory("demo").stdout
    assert [memory(command).code for command in ("doctor", "install", "doctor", "report")] == [1, 0, 0, 0]
    [hook] = json.loads(settings.read_text())["hooks"]["UserPromptSubmit"][0]["hooks"]
    box.note("exporter", "The quokka exporter")
    assert box.ask("quokka", argv=[hook["command"], *hook["args"]]).ids == ["exporter"]
    pip("--python", venv / "bin/python", "uninstall", "--yes", "memory-recall")
    assert "missing or broken" in box.ask("quokka", argv=[hook["command"], *hook["args"]]).stderr
