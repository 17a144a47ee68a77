import json
import os
import re
import sys
import sysconfig

import pytest

from tests.support.client import copy_of_plugin

THEIRS = {
    "model": "é",
    "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "echo"}]}], "Stop": []},
}


@pytest.fixture
def settings(box):
    return box.home / ".claude/settings.json"


def test_the_demo_shows_each_kind_of_answer_and_leaves_nothing(box):
    messages = [step["message"] for step in box.data("demo")]
    assert messages == [
        "memory-recall: recalled checkout-clock",
        "memory-recall: recalled orders-migrations",
        "",
        "memory-recall: recalled test-database for this failure",
        "memory-recall: held this command once for release-steps",
    ]
    assert list(box.home.iterdir()) == []


def test_install_keeps_other_settings_is_repeatable_and_is_undone(box, settings):
    real = box.write(box.home / "dotfiles/settings.json", "\ufeff" + json.dumps(THEIRS))
    real.chmod(0o640)
    settings.parent.mkdir()
    settings.symlink_to(real)
    box.data("add", "A fact")
    assert [box.data("install")["changed"] for _ in range(2)] == [True, False]
    theirs, ours = json.loads(real.read_text("utf-8"))["hooks"]["UserPromptSubmit"]
    assert (theirs, ours["hooks"][0]["command"]) == (THEIRS["hooks"]["UserPromptSubmit"][0], sys.executable)
    assert [box.data("uninstall")["changed"] for _ in range(2)] == [True, False]
    assert (json.loads(real.read_text("utf-8")), real.stat().st_mode & 0o777) == (THEIRS, 0o640)
    assert (settings.is_symlink(), box.listed()) == (True, ["a-fact"])


def test_installing_with_another_python_replaces_the_old_entry(box, settings, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "/gone/python")
        box.data("install")
    run = box.cli("doctor")
    assert (run.code, "run `memory install` again" in run.stdout) == (1, True)
    box.data("install")
    assert "/gone/" not in settings.read_text()
    assert box.cli("doctor").code == 0


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": "x"}', '{"hooks": {"SessionEnd": {"a": 1}}}'])
def test_settings_that_cannot_be_understood_are_left_alone(box, settings, text):
    box.write(settings, text)
    assert ("left alone" in box.cli("install").stderr, settings.read_text()) == (True, text)


def test_doctor_gives_each_problem_a_fix_and_calls_only_on_request(box, judged, settings):
    box.write(settings, {"enabledPlugins": {"memory-recall@memory-recall": True}})
    box.data("install")
    box.note("fine", "A fact")
    box.write(box.store / "latin.md", b"caf\xe9")
    box.write(box.store / "config.json", {"retrieval": {"stores": ["docs/absent"], "typo": 1}})
    report = box.data("doctor")
    text = json.dumps(report)
    for expected in (
        "registered twice",
        "1 live",
        "latin.md is skipped",
        "does not exist",
        "typo",
        "MEMORY_RECALL_API",
    ):
        assert expected in text
    assert all(check["fix"] for check in report["checks"] if check["status"] != "ok")
    assert (report["ok"], "made-up-key" in text, judged.requests) == (True, False, [])
    judged.answer("{}")
    assert "trial call was answered" in box.cli("doctor", "--call").stdout


def test_doctor_names_the_file_that_switched_the_judge_off(box, judged):
    path = box.write(box.project / ".claude/memory/memory-config.json", {"retrieval": {"judge": {"enabled": False}}})
    assert f"off ({path})" in box.cli("doctor").stdout


def test_doctor_learns_of_the_plugins_key_from_the_hooks_record(box, judged):
    box.note("exporter", "The quokka exporter")
    judged.answer({"keep": []})
    del os.environ["MEMORY_RECALL_API_KEY"]
    box.ask("quokka", env={**os.environ, "CLAUDE_PLUGIN_OPTION_API_KEY": "made-up-key"})
    box.set("retrieval.judge.base_url", "https://judge.invalid")
    assert "a key that only the hook sees" in box.cli("doctor").stdout
    box.ask("quokka")
    assert "no model is in sight: no API key" in box.cli("doctor").stdout


@pytest.mark.parametrize(
    ("file", "content"),
    [("settings.json", {"disableAllHooks": True}), ("memory-recall/config.json", {"retrieval": {"enabled": False}})],
)
def test_doctor_fails_when_recall_cannot_work(box, file, content):
    path = box.write(box.home / ".claude" / file, content)
    run = box.cli("doctor")
    assert (run.code, bool(re.search(f"fix: .*{path}", run.stdout))) == (1, True)


@pytest.mark.outside_program
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(box, settings, source):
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
