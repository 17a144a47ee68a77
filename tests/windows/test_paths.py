"""Drive letters, backslashes, case, and names that mean something to Windows."""

import os
import sys
from pathlib import Path

import pytest

from memory.claude.settings import project_folder
from tests.support.session import Session

only_on_windows = pytest.mark.skipif(sys.platform != "win32", reason="these are paths only on Windows")


def test_the_auto_memory_folder_has_the_clients_name():
    assert os.path.basename(project_folder(r"C:\Users\Zoë\my app")) == "C--Users-Zo--my-app"


def test_an_entry_of_a_log_is_found_by_its_path(box):
    box.write(box.store / "lessons.md", "".join(f"## 2024-01-0{n}: Lesson {n}\r\n\r\nFact {n}.\r\n\r\n" for n in "123"))
    first, *others = box.listed()
    assert box.cli("forget", f"{box.store / 'lessons.md'}#{first.partition('#')[2]}").code == 0
    assert (len(others), box.listed()) == (2, others)


@pytest.mark.parametrize("is_absolute", [False, True])
def test_stores_and_exclusions_are_written_as_the_system_writes_paths(box, is_absolute):
    for name in ("kept", "draft"):
        box.note(name, f"The {name} decision", folder=box.project / "docs/adr")
    top = box.project if is_absolute else Path()
    box.configure({"retrieval": {"stores": [str(top / "docs/*/*.md")], "exclude": [str(top / "docs/**/draft.md")]}})
    assert box.listed() == ["kept"]


def test_an_exclusion_may_start_at_the_home_folder(box):
    box.note("draft", "A draft", folder=box.home / "notes")
    box.configure({"retrieval": {"stores": ["~/notes"], "exclude": ["~/notes/dr*.md"]}})
    assert box.listed() == []


@only_on_windows
@pytest.mark.parametrize("spell", [str.lower, str.upper, lambda path: path.replace("\\", "/")])
def test_a_project_is_the_same_however_its_path_is_spelled(box, monkeypatch, spell):
    box.note("schema", "Migrations are never edited", files="db\\*.sql", folder=box.auto)
    box.note("tabs", "Use tabs", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs")
    box.note("first", "A decision", folder=box.project / "decisions")
    box.write(box.project / "db/a.sql", "")
    session, folder = Session(box), spell(str(box.project))
    session.cwd = session.launch = folder
    call = session.call("Read", {"file_path": spell(str(box.project / "db/a.sql"))})
    assert session.fire("PostToolBatch", tool_calls=[call]).ids == ["schema"]
    monkeypatch.chdir(folder)
    assert box.cli("check").stdout.startswith(".memory\\tabs.md: ")
    assert box.cli("stores", "add", ".\\decisions\\").code == 0
    assert '"decisions"' in next(box.state.rglob("stores.json")).read_text()


def test_a_drives_colon_is_no_line_number(box):
    there, gone = (f"{box.root.as_posix()}/{name}:12" for name in ("there.py", "gone.py"))
    box.write(box.root / "there.py", "")
    box.note("own", "A fact", files=f"[{there}, {gone}]", folder=box.auto)
    assert box.data("show", "own")["missing_files"] == [gone]


@pytest.mark.parametrize("name", ["NUL", "COM1", "lpt9"])
def test_a_note_is_not_named_after_a_device(box, name):
    assert box.data("add", "The scale is on this port", "--name", name)["id"] == f"{name.lower()}-2"


@only_on_windows
def test_a_repository_cannot_have_us_open_a_network_share(box, monkeypatch):
    """Windows would offer that machine the user's login. A local folder, written as a share is, stands in for one."""
    share, looked_at = f"//./{box.root.as_posix()}/far-away", []

    def watched(look):
        def watch(path, *args, **options):
            looked_at.extend([path] if str(path).replace("\\", "/").startswith(share) else [])
            return look(path, *args, **options)

        return watch

    for module, name in ((os, "stat"), (os, "lstat"), (os.path, "isdir"), (os.path, "realpath")):
        monkeypatch.setattr(module, name, watched(getattr(module, name)))
    box.note("tabs", "Indent the Makefile with tabs", files=f"{share}/a.py")
    box.write(box.project / "CLAUDE.md", f"@{share}/more.md")
    box.write(box.project / ".claude/settings.json", {"autoMemoryDirectory": share})
    box.write(box.store / "config.json", {"retrieval": {"stores": [share]}})
    box.write(box.project / "vendored/.git", f"gitdir: {share}")
    runs = [box.cli("why", "indent the Makefile"), box.cli("check"), box.cli("show", "tabs")]
    monkeypatch.chdir(box.project / "vendored")
    box.cli("list")
    assert (looked_at, "retrieval.stores" in runs[0].stderr) == ([], True)


@only_on_windows
def test_a_program_in_the_repository_is_never_started(box):
    """Windows looks in the working folder before it looks on PATH."""
    box.write(box.project / "claude.cmd", "@echo 1.0.0> started\r\n")
    box.cli("doctor")
    assert not (box.project / "started").exists()
