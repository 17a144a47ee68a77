import os

import pytest

from memory.claude import settings
from tests.support.session import Session


@pytest.fixture(autouse=True)
def managed(box, monkeypatch):
    box.note("default", "The quokka exporter is flaky", folder=box.auto)
    for name in ("own", "local", "managed"):
        box.note(name, f"A note in {name}", folder=box.home / name)
    monkeypatch.setitem(settings._MANAGED_FOLDERS, "linux", str(box.root / "etc"))
    return box.root / "etc"


def test_the_settings_win_in_the_clients_order(box, managed):
    for path, name in (
        (box.home / ".claude/settings.json", "own"),
        (box.project / ".claude/settings.local.json", "local"),
        (managed / "managed-settings.json", "managed"),
        (managed / "managed-settings.d/10-team.json", "own"),
    ):
        box.write(path, {"autoMemoryDirectory": f"~/{name}"})
        assert box.listed() == [name]
    box.write(managed / "managed-settings.d/20-team.json", {"autoMemoryDirectory": "relative"})
    assert box.listed() == ["default"]


@pytest.mark.parametrize(
    ("setting", "variable", "is_read"),
    [(False, "", False), (False, "0", True), (True, "1", False), (True, "TRUE", False), ("false", "", True)],
)
def test_it_is_switched_off_as_the_client_does(box, setting, variable, is_read):
    box.write(box.home / ".claude/settings.json", {"autoMemoryEnabled": setting})
    os.environ["CLAUDE_CODE_DISABLE_AUTO_MEMORY"] = variable
    assert box.listed() == (["default"] if is_read else [])


def test_the_variables_that_move_it(box):
    box.note("named", "A fact", folder=box.root / "remote/projects/shop/memory")
    os.environ["CLAUDE_CODE_PROJECT_DIR_NAME"] = "shop"
    assert box.listed() == ["default"]
    os.environ.update(
        CLAUDE_CONFIG_DIR=str(box.home / ".claude"), CLAUDE_CODE_REMOTE_MEMORY_DIR=str(box.root / "remote")
    )
    assert box.listed() == ["named"]


def test_shared_settings_are_the_launch_folders(box, monkeypatch):
    box.write(box.project / ".claude/settings.json", {"autoMemoryEnabled": False})
    assert box.listed() == []
    monkeypatch.chdir(box.store)
    assert box.listed() == ["default"]


def test_cd_into_a_nested_repository_keeps_the_notes_and_the_limits_of_both(box):
    nested = box.project / "vendor/lib"
    box.git("init", "-q", nested)
    box.note("outer", "Wombat invoices round down")
    box.note("inner", "Numbat parsers leak", folder=nested / ".memory")
    talk = Session(box)
    talk.cwd = nested
    prompts = ("is the quokka exporter flaky", "do wombat invoices round down", "do numbat parsers leak")
    assert [talk.say(prompt).ids for prompt in prompts] == [["default"], ["outer"], ["inner"]]
    box.write(box.store / "config.json", {"retrieval": {"enabled": False}})
    talk.compact()
    assert talk.say(prompts[2]).ids == []
