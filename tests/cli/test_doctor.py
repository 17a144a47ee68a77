"""Each test causes a problem, follows the fix that doctor gives, and expects doctor to be content again."""

import json
import os
import re
import shlex
import sys

import pytest

from memory.claude import settings as claude_settings
from tests.support.sandbox import ROOT
from tests.support.session import Session

PLUGIN = "memory-recall@memory-recall"


def problems(box):
    run = box.cli("doctor", "--json")
    found = [check for check in run.json["checks"] if check["status"] != "ok"]
    assert run.code == int(any(check["status"] == "fail" for check in found))
    return found


def only_problem(box, status, detail):
    """The fix for the one problem that doctor reports."""
    [problem] = problems(box)
    assert problem["status"] == status
    assert detail in problem["detail"]
    return problem["fix"]


def run_fix(box, fix):
    """Run the first `memory` command in it, as it is written."""
    command = re.search("`memory ([^`]+)`", fix)[1]
    assert box.cli(*shlex.split(command)).code == 0


def put_on_path(box, name, script):
    path = box.write(box.root / "bin" / name, f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    os.environ["PATH"] = f"{path.parent}:{os.environ['PATH']}"
    return path


@pytest.fixture
def settings(box):
    return box.home / ".claude/settings.json"


@pytest.fixture(autouse=True)
def plugin(box, settings):
    """A healthy installation of the plugin, with one note."""
    os.environ["PATH"] = os.path.dirname(sys.executable)
    box.note("logo", "The logo is teal")
    folder = box.write(box.root / "clone/hooks.json", {}).parent
    source = {"memory-recall": {"source": {"source": "directory", "path": str(folder)}}}
    box.write(box.home / ".claude/plugins/known_marketplaces.json", source)
    box.write(settings, {"enabledPlugins": {PLUGIN: True}})
    return folder


def test_all_is_well_and_no_model_is_called_unasked(box, judged):
    run = box.cli("doctor")
    assert (run.code, run.stdout.splitlines()[-1], judged.requests) == (0, "All is well.", [])
    assert "made-up-key" not in run.stdout


def test_not_registered(box, settings):
    settings.unlink()
    assert shlex.quote(str(ROOT)) in only_problem(box, "warn", "not registered")
    os.environ["CLAUDE_PLUGIN_ROOT"] = str(ROOT)
    assert problems(box) == []


def test_a_moved_plugin(box, plugin):
    moved = plugin.rename(box.root / "elsewhere")
    assert "move it back" in only_problem(box, "fail", f"moved or deleted: {plugin}")
    moved.rename(plugin)
    assert problems(box) == []


def test_a_plugin_that_the_repository_enables_and_this_user_has_not_installed(box, settings):
    settings.unlink()
    name, source = "memory-recall@team", {"source": {"source": "git", "url": "https://example.invalid/a.git"}}
    shared = {"enabledPlugins": {name: True}, "extraKnownMarketplaces": {"team": source}}
    box.write(box.project / ".claude/settings.json", shared)
    assert "claude plugin install" in only_problem(box, "fail", "enabled but not installed")
    install = {"installPath": str(box.write(box.root / "cache/hooks.json", {}).parent)}
    box.write(box.home / ".claude/plugins/installed_plugins.json", {"plugins": {name: [install]}})
    assert problems(box) == []


@pytest.mark.parametrize("python", [sys.executable, "/gone/python"])
def test_registered_beside_the_plugin(box, monkeypatch, python):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", python)
        box.data("install")
    Session(box).say("the teal logo")
    run_fix(box, only_problem(box, "warn", "registered twice"))
    assert (problems(box), box.data("report")["facts"]["prompts"]) == ([], 1)


def test_hooks_in_a_repositorys_settings_are_named_and_never_run(box, settings):
    box.data("install")
    marker = box.root / "it ran"
    program = put_on_path(box, "theirs", f"echo > '{marker}'")
    hooks = json.loads(settings.read_text().replace(sys.executable, str(program)))["hooks"]
    shared = box.write(box.project / ".claude/settings.json", {"hooks": hooks})
    box.data("uninstall")
    assert only_problem(box, "warn", "registered twice") == f"remove memory-recall's hooks from {shared}"
    box.write(shared, {})
    assert (problems(box), marker.exists()) == ([], False)


@pytest.mark.parametrize("gone", [sys.executable, str(ROOT)], ids=["python", "package"])
def test_the_registered_python_or_package_is_gone(box, settings, gone):
    settings.unlink()
    box.data("install")
    box.write(settings, settings.read_text().replace(json.dumps(gone), '"/gone"'))
    run_fix(box, only_problem(box, "fail", "no longer works"))
    assert (problems(box), "/gone" in settings.read_text()) == ([], False)


def test_a_python3_that_cannot_run_the_hooks(box, settings):
    put_on_path(box, "python3", "exit 1")
    fix = only_problem(box, "fail", "needs a `python3`")
    box.write(settings, {"enabledPlugins": {PLUGIN: False}})
    run_fix(box, fix)
    assert problems(box) == []


def test_the_judge_is_not_offered_to_a_user_who_has_turned_it_off(box):
    assert "`memory enable judge`" in box.cli("doctor").stdout
    box.data("disable", "judge")
    assert "`memory enable judge`" not in box.cli("doctor").stdout


def test_hooks_are_disabled(box):
    local = box.write(box.project / ".claude/settings.local.json", {"disableAllHooks": True})
    assert only_problem(box, "fail", "hooks are off") == f"remove disableAllHooks from {local}"
    box.write(local, {})
    assert problems(box) == []


def test_settings_that_are_not_json(box):
    shared = box.write(box.project / ".claude/settings.json", '{"a": 1,}')
    assert "correct that file" in only_problem(box, "warn", f"{shared}: it is not valid JSON")
    box.write(shared, '{"a": 1}')
    assert problems(box) == []


def test_managed_settings_that_allow_only_their_own_hooks(box, monkeypatch):
    monkeypatch.setitem(claude_settings._MANAGED_FOLDERS, sys.platform, str(box.root / "etc"))
    box.write(box.root / "etc/managed-settings.json", {"allowManagedHooksOnly": True})
    assert "enable the plugin in the managed settings" in only_problem(box, "fail", "allowManagedHooksOnly")
    box.write(box.root / "etc/managed-settings.d/a.json", {"enabledPlugins": {PLUGIN: True}})
    assert problems(box) == []


@pytest.mark.parametrize("updated", ["2.1.139", "10.0.0"])
def test_an_old_claude_code(box, updated):
    put_on_path(box, "claude", "echo '2.1.138 (Claude Code)'")
    assert only_problem(box, "fail", "2.1.138 is too old") == "run `claude update`"
    put_on_path(box, "claude", f"echo '{updated} (Claude Code)'")
    assert problems(box) == []


@pytest.mark.parametrize(("key", "value"), [("enabled", "false"), ("max_inject", "0"), ("max_chars", "0")])
def test_the_user_turned_recall_off(box, key, value):
    box.set(f"retrieval.{key}", value)
    run_fix(box, only_problem(box, "fail", "recall is turned off"))
    assert problems(box) == []


def test_the_repository_or_a_variable_turned_recall_off(box):
    path = box.write(box.store / "config.json", {"retrieval": {"enabled": False}})
    assert only_problem(box, "fail", "recall is turned off") == f"remove retrieval.enabled from {path}"
    box.write(path, {"retrieval": {}})
    os.environ["MEMORY_RECALL_DISABLE"] = "1"
    del os.environ[only_problem(box, "fail", "recall is turned off").split()[-1]]
    assert problems(box) == []


@pytest.mark.parametrize("way", ["remove it", "enable it"])
def test_a_repository_that_turns_the_judge_on(box, way):
    os.environ["MEMORY_RECALL_API_KEY"] = "made-up-key"
    path = box.write(box.store / "config.json", {"retrieval": {"judge": {"enabled": True}}})
    fix = only_problem(box, "warn", f"{path}: retrieval.judge.enabled is ignored")
    if way == "enable it":
        run_fix(box, fix)
    else:
        assert fix.startswith("remove it from that file")
        box.write(path, {"retrieval": {"judge": {}}})
    assert problems(box) == []


@pytest.mark.parametrize("author", ["user", "repository"])
@pytest.mark.parametrize(
    ("wrong", "corrected", "status"),
    [
        ('{"max_hint": 1}', '{"max_hints": 1}', "warn"),
        ('{"max_hints": 1,}', '{"max_hints": 1}', "fail"),
        ('{"enabled": "true"}', '{"enabled": true}', "fail"),
    ],
)
def test_a_mistake_in_a_config_file_is_one_problem(box, author, wrong, corrected, status):
    path = (box.state if author == "user" else box.store) / "config.json"
    box.write(path, f'{{"retrieval": {wrong}}}')
    assert only_problem(box, status, str(path)).startswith("correct")
    box.write(path, f'{{"retrieval": {corrected}}}')
    assert problems(box) == []


@pytest.mark.parametrize("store", ["docs/old notes", "docs/gone/*.md", "~/gone"])
@pytest.mark.parametrize("folder", [".", "src"])
def test_a_store_that_does_not_exist(box, monkeypatch, store, folder):
    (box.project / folder).mkdir(exist_ok=True)
    monkeypatch.chdir(box.project / folder)
    box.configure({"retrieval": {"stores": [store]}})
    run_fix(box, only_problem(box, "warn", "does not exist"))
    assert problems(box) == []


@pytest.mark.parametrize("place", ["docs/GOTCHAS.md", "Docs/ADR/0001-kiln.md", "Lessons.MD"])
def test_a_well_known_place_is_offered_whatever_its_case(box, place):
    box.write(box.project / place, "Empty the kiln's vents before each firing.")
    [tip] = [check["fix"] for check in box.data("doctor")["checks"] if check["name"] == "found"]
    run_fix(box, tip)
    assert (len(box.found("kiln vents")), "is not read" in box.cli("doctor").stdout) == (1, False)


def test_a_well_known_place_that_links_out_of_the_repository_is_not_offered(box):
    (box.project / "Docs").symlink_to(box.write(box.home / "private/gotchas.md", "A private fact.").parent)
    assert [store for store in box.data("stores") if not store["used"]] == []


def test_no_notes(box):
    (box.store / "logo.md").unlink()
    run_fix(box, only_problem(box, "warn", "no notes").replace("...", "The logo is teal"))
    assert problems(box) == []


def test_a_note_that_is_not_utf8(box):
    path = box.write(box.store / "cafe.md", "The café closes at noon".encode("latin-1"))
    only_problem(box, "warn", "save it as UTF-8")
    box.write(path, "The café closes at noon")
    assert problems(box) == []


def test_a_merge_conflict(box):
    path = box.write(box.store / "font.md", "<<<<<<< HEAD\nThe font is serif\n=======\nIt is not\n>>>>>>> other\n")
    assert only_problem(box, "warn", f"{path} is skipped") == "resolve the conflict"
    box.write(path, "The font is serif")
    assert problems(box) == []


@pytest.mark.parametrize("folder", [".memory", ".claude/memory"])
def test_a_trigger_that_can_never_match(box, folder):
    box.note("printing", "Use the logger", avoid="/print(/", folder=box.project / folder)
    run_fix(box, only_problem(box, "warn", "/print(/").replace("VALUE", "print"))
    assert (problems(box), box.data("show", "printing")["avoid"]) == ([], ["print"])


def test_notes_to_review_get_a_tip(box):
    box.note("font", "The font is serif", status="pending")
    assert (problems(box), "1 note to review" in box.cli("doctor").stdout) == ([], True)


def test_pinned_notes_that_do_not_fit(box):
    box.set("retrieval.max_chars", "1000")
    box.note("short", "Write British English", pinned="true")
    box.note("long", "How to word errors", "Say what failed and why. " * 50, pinned="true")
    run_fix(box, only_problem(box, "warn", ": long").replace("ID", "long"))
    assert problems(box) == []


def test_a_damaged_database(box):
    damaged = box.write(box.state / "annotations.db.damaged-1", "x")
    assert only_problem(box, "warn", str(damaged)).startswith("delete it")
    damaged.unlink()
    assert problems(box) == []


def test_an_index_that_cannot_be_saved(box):
    obstacle = box.write(box.state / "cache", "")
    assert str(obstacle) in only_problem(box, "warn", "cannot be saved")
    obstacle.unlink()
    assert problems(box) == []
