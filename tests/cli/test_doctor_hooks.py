import json
import os
import sys

import pytest

from memory.claude import folders
from tests.support.session import Session


def on_path(box, name, script):
    box.write(box.root / "bin" / name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    os.environ["PATH"] = f"{box.root / 'bin'}:{os.environ['PATH']}"


@pytest.fixture
def plugin(box):
    folder = box.write(box.root / "clone/hooks.json", {}).parent
    source = {"memory-recall": {"source": {"source": "directory", "path": str(folder)}}}
    box.write(box.home / ".claude/plugins/known_marketplaces.json", source)
    box.write(box.home / ".claude/settings.json", {"enabledPlugins": {"memory-recall@memory-recall": True}})
    return folder


def test_a_moved_plugin(box, plugin):
    assert box.cli("doctor").code == 0
    plugin.rename(box.root / "elsewhere")
    run = box.cli("doctor")
    assert (run.code, f"moved or deleted: {plugin}" in run.stdout) == (1, True)


def test_a_plugin_that_the_repository_enables_and_this_user_has_not_installed(box):
    name, source = "memory-recall@memory-recall", {"source": {"source": "git", "url": "https://example.invalid/a.git"}}
    settings = {"enabledPlugins": {name: True}, "extraKnownMarketplaces": {"memory-recall": source}}
    box.write(box.project / ".claude/settings.json", settings)
    run = box.cli("doctor")
    assert (run.code, "enabled but not installed" in run.stdout) == (1, True)
    install = {"installPath": str(box.write(box.root / "cache/hooks.json", {}).parent)}
    box.write(box.home / ".claude/plugins/installed_plugins.json", {"plugins": {name: [install]}})
    assert box.cli("doctor").code == 0


def test_managed_settings_that_allow_only_their_own_hooks(box, plugin, monkeypatch):
    monkeypatch.setitem(folders._MANAGED_FOLDERS, sys.platform, str(box.root / "etc"))
    box.write(box.root / "etc/managed-settings.json", {"allowManagedHooksOnly": True})
    run = box.cli("doctor")
    assert (run.code, "allowManagedHooksOnly" in run.stdout) == (1, True)
    box.write(box.root / "etc/managed-settings.d/a.json", {"enabledPlugins": {"memory-recall@memory-recall": True}})
    assert box.cli("doctor").code == 0
    run = box.cli("enable", "judge")
    assert (run.code, "allowManagedHooksOnly" in run.stderr) == (1, True)


def test_a_recent_run_proves_nothing_outside_a_conversation(box):
    box.ask("hello")
    assert "not registered" in box.cli("doctor").stdout
    os.environ["CLAUDECODE"] = "1"
    assert "it has just run" in box.cli("doctor").stdout


@pytest.mark.parametrize(("version", "code"), [("2.1.138", 1), ("2.1.139", 0), ("10.0.0", 0)])
def test_a_client_too_old_for_args(box, plugin, version, code):
    on_path(box, "claude", f"echo '{version} (Claude Code)'")
    run = box.cli("doctor")
    assert (run.code, "too old" in run.stdout) == (code, bool(code))


def test_an_old_client_is_known_from_the_transcript_too(box, plugin):
    Session(box).turn("user", "hello", version="2.0.9")
    assert "Claude Code 2.0.9, of your last conversation" in box.cli("doctor").stdout


@pytest.mark.parametrize("prompt", ["hello", 'a \U0001f600 \\ " b', "\0"])
def test_a_client_that_ignores_args_is_not_told_to_block(box, prompt):
    """It starts a bare Python, which takes the event for its program. Only exit status 2 blocks."""
    event = Session(box).event("UserPromptSubmit", prompt=prompt)
    run = box.run([sys.executable], json.dumps(event).encode())
    assert (run.code, run.stdout) == (0, "")


def test_a_slow_shim(box, plugin):
    on_path(box, "python3", f'sleep 0.3; exec {sys.executable} "$@"')
    assert f"put {os.path.dirname(sys.executable)} before it" in box.cli("doctor").stdout


def test_a_slow_shim_that_has_started_the_doctor_itself(box, plugin):
    """pyenv puts the real Python first on the PATH of what it starts."""
    real = box.root / "pyenv/versions/3/bin/python3"
    real.parent.mkdir(parents=True)
    real.symlink_to(os.path.realpath(sys.executable))
    on_path(box, "python3", f'sleep 0.3; exec {real} "$@"')
    os.environ.update(PYENV_ROOT=str(box.root / "pyenv"), PYENV_DIR=str(box.project))
    for is_mended in (False, True):
        os.environ["PATH"] = f"{real.parent}:{os.environ['PATH']}"
        assert (f"put {real.parent} before it" in box.cli("doctor").stdout) != is_mended


def test_uninstall_says_that_the_plugin_stays_and_how_to_remove_it(box, plugin):
    assert "`claude plugin uninstall memory-recall@memory-recall`" in box.cli("uninstall").stderr
    box.write(box.home / ".claude/settings.json", {"enabledPlugins": {"memory-recall@memory-recall": False}})
    assert box.cli("uninstall").stderr == ""
