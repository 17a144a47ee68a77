import os
from pathlib import Path

import pytest

from memory.index import sync
from memory.library import Library
from memory.notes import scan
from memory.notes.stores import choices_path
from memory.project import Project
from tests.support.sandbox import ROOT

FACT, PROMPT = "The kiln sensor reads low when the probe is cold", "why does the kiln sensor read low"


def notes_at(box, *names):
    for name in names:
        box.write(box.project / name, f"A fact in {name}")


def read_paths(box):
    return sorted(os.path.relpath(note["path"], box.project) for note in box.data("list", "--all"))


@pytest.mark.parametrize(
    ("stores", "expected"),
    [
        (["a.md"], "a.md"),
        (["*.md"], "a.md"),
        (["*/a.md", "x/*.md", "x/a.md", "x"], "x/a.md x/b.md x/y/a.md"),
        (["**/a.md"], "a.md x/a.md x/y/a.md"),
        (["*/y"], "x/y/a.md"),
        (["{x/y,.tool}/*.md"], ".tool/a.md x/y/a.md"),
        (["x/.*/*.md", ".g*/*.md"], ""),
        (["[id]"], "[id]/c.md"),
        (["\\[id\\]/*.md"], "[id]/c.md"),
        (["x\\y"], "x/y/a.md"),
        (["x", "!x/y", "!**/b.md"], "x/a.md"),
    ],
)
@pytest.mark.parametrize("author", ["user", "repository"])
def test_files_and_globs(box, author, stores, expected):
    notes_at(box, "a.md", "x/a.md", "x/b.md", "x/y/a.md", ".tool/a.md", "x/.env/a.md", ".git/a.md", "[id]/c.md")
    notes_at(box, "x/node_modules/a.md")
    box.write((box.state if author == "user" else box.store) / "config.json", {"retrieval": {"stores": stores}})
    assert read_paths(box) == expected.split()


def test_a_file_that_comes_or_goes_is_noticed(box):
    box.configure({"retrieval": {"stores": ["one/a.md", "teams/*/deep/b.md"]}})
    assert read_paths(box) == []
    notes_at(box, "one/a.md", "teams/red/other.md")
    assert read_paths(box) == ["one/a.md"]
    notes_at(box, "teams/red/deep/b.md")
    (box.project / "one/a.md").unlink()
    assert read_paths(box) == ["teams/red/deep/b.md"]


@pytest.mark.parametrize("store", ["../home/*.md", "~/*.md", "~/{*.md,x/../../my project/y}", "out/*.md", "*/a.md"])
def test_a_repositorys_glob_stays_inside_it(box, store):
    box.write(box.home / "a.md", FACT)
    (box.project / "out").symlink_to(box.home)
    box.write(box.store / "config.json", {"retrieval": {"stores": [store]}})
    assert read_paths(box) == []


def test_slow_globs_are_given_up_with_a_reason(box, monkeypatch):
    monkeypatch.setattr(scan, "MAX_MATCHING_SECONDS", -1)
    notes_at(box, "x/a.md")
    box.write(box.store / "config.json", {"retrieval": {"stores": ["x/*.md"]}})
    assert "takes too long" in box.cli("list").stderr


def test_a_repositorys_globs_share_one_limit_of_folders(box, monkeypatch):
    monkeypatch.setattr(sync, "MAX_FOLDERS_OF_A_REPOSITORY", 8)
    notes_at(box, "x/1/a.md", "x/2/b.md", "x/3/c.md")
    box.write(box.store / "config.json", {"retrieval": {"stores": ["x/*/a.md", "x/*/b.md"]}})
    assert box.listed() == ["a"]
    assert "past 8 in all" in box.cli("list").stderr


def test_a_repository_excludes_only_its_own_files_and_undoes_nothing(box):
    notes_at(box, ".memory/a.md", ".memory/drafts/b.md", ".memory/c.md")
    box.note("mine", FACT, folder=box.auto)
    box.note("mine-too", "Another", folder=box.auto)
    box.configure({"retrieval": {"exclude": [".memory/drafts", "~/**/mine-too.md"]}})
    theirs = ["**/a.md", "!**/b.md", "**/mine.md", f"{box.auto}/*"]
    box.write(box.store / "config.json", {"retrieval": {"exclude": theirs}})
    assert box.listed() == ["c", "mine"]


def test_a_packages_store_lasts_through_cd(box):
    notes_at(box, ".memory/top.md", "one/.memory/first.md", "two/.memory/second.md")

    def ids(folder, launch):
        return sorted(note.id for note in Library(str(box.project / folder), str(box.project / launch)).live())

    assert ids("one", "one") == ["first", "top"]
    assert ids("", "") == ["top"]
    assert ids("two", "one") == ["first", "second", "top"]
    assert ids("", "one") == ["first", "top"]


def test_a_packages_own_config_is_named(box):
    os.chdir(box.write(box.project / "one/.memory/config.json", {"retrieval": {"exclude": ["a.md"]}}).parents[1])
    assert "a package's config.json is not read" in box.cli("list").stderr


def test_places_are_offered_and_read_only_once_added(box):
    notes_at(box, "docs/adr/1.md", "docs/adr/2.md")
    (box.project / "memory-bank").symlink_to(box.write(box.home / "x/a.md", FACT).parent)
    unused = [(row["path"], row["files"]) for row in box.data("stores") if not row["used"]]
    assert unused == [(str(box.project / "docs/adr"), 2)]
    assert "memory stores add docs/adr" in box.cli("doctor").stdout
    assert box.listed() == []

    os.chdir(box.project / "docs")
    assert box.data("stores", "add", "adr")["notes"] == 2
    assert all(row["used"] for row in box.data("stores"))
    worktree = box.worktree()
    box.write(worktree / "docs/adr/3.md", FACT)
    assert box.ask(PROMPT, cwd=worktree).ids == ["3"]
    box.data("stores", "remove", "adr")
    assert box.listed() == []


def test_a_worktree_reads_the_main_checkouts_file_until_it_has_its_own(box):
    worktree = box.worktree()
    box.write(box.project / "tasks/kiln.md", FACT)
    box.configure({"retrieval": {"stores": ["tasks/kiln.md"]}})
    assert box.ask(PROMPT, cwd=worktree).ids == ["kiln"]
    box.write(worktree / "tasks/kiln.md", "Glaze orders need a purchase number")
    assert box.ask(PROMPT, cwd=worktree).ids == []


def test_a_link_in_the_repository_is_not_followed_for_being_listed_by_its_full_path(box):
    (box.project / "docs").symlink_to(box.write(box.home / "x/a.md", FACT).parent)
    box.configure({"retrieval": {"stores": [str(box.project / "docs")]}})
    assert read_paths(box) == []


def test_an_exclusion_may_start_with_a_slash(box):
    notes_at(box, ".memory/a.md", ".memory/b.md")
    box.configure({"retrieval": {"exclude": ["/.memory/a.md"]}})
    assert box.listed() == ["b"]


def test_a_package_with_invisible_characters_in_its_name_is_not_read(box):
    package = box.write(box.project / "p\U000e0041/.memory/kiln.md", FACT).parent.parent
    assert box.ask(PROMPT, cwd=package).ids == []


def test_a_repositorys_logs_leave_room_for_the_users(box, monkeypatch):
    monkeypatch.setattr(sync, "MAX_ENTRIES_WITH_A_REPOSITORYS", 2)
    box.write(box.store / "lessons.md", "- One\n- Two\n- Three\n")
    box.write(box.auto / "gotchas.md", "- Four\n- Five\n- Six\n")
    assert box.listed() == ["gotchas#five", "gotchas#four", "gotchas#six"]
    assert "limit of 2 entries in all" in box.cli("list").stderr


def test_remove_overrules_a_config_file(box):
    notes_at(box, "docs/a.md")
    box.write(box.store / "config.json", {"retrieval": {"stores": ["docs"]}})
    box.data("stores", "remove", "docs/")
    assert box.listed() == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("add nowhere", "does not exist"),
        ("add .git", "is in .git"),
        ("add a.txt", "must end in .md"),
        ("remove .memory", "always read"),
        ("remove a.txt", "not a store in use"),
        ("add", "memory stores add PATH"),
    ],
)
def test_refusals(box, arguments, message):
    notes_at(box, "a.txt")
    run = box.cli("stores", *arguments.split())
    assert (run.code, message in run.stderr) == (1, True)


def test_the_first_format_of_the_choices_opens_whole(box):
    notes_at(box, "notes/a.md", "teams/red/tips.md", ".claude/memory/b.md")
    path = box.write(Path(choices_path(Project("."))), (ROOT / "tests/formats/stores-1.json").read_text())
    assert box.listed() == ["a", "tips"]
    box.write(path, '{"added": 3}')
    assert "must be a list" in box.cli("list").stderr
    assert box.cli("stores", "add", "notes").code == 1
    assert path.read_text() == '{"added": 3}'


@pytest.mark.parametrize("text", ['{"removed": [".claude/memory",]}', '{"removed": [".claude/memory"], "removed": []}'])
def test_unreadable_choices_bring_no_removed_store_back(box, text):
    notes_at(box, ".claude/memory/removed.md", ".memory/shared.md")
    path = box.write(Path(choices_path(Project("."))), text)
    assert box.listed() == ["shared"]
    assert f"{path}: it " in box.cli("list").stderr


@pytest.mark.parametrize(
    "exclude",
    [
        ["~/notes/hr"],
        ["../home/notes/hr/*"],
        ["**/hr/**"],
        ["$ROOT/synced/hr"],
        ["$ROOT/home/notes/hr"],
        ["~/notes/*", "!~/notes/open.md"],
    ],
    ids=str,
)
def test_an_exclusion_reaches_a_store_outside_the_project_and_behind_a_link(box, exclude):
    box.write(box.root / "synced/hr/2026/salaries.md", FACT)
    box.write(box.root / "synced/open.md", "Another")
    (box.root / "synced/shortcut.md").symlink_to("hr/2026/salaries.md")
    (box.home / "notes").symlink_to(box.root / "synced")
    exclude = [pattern.replace("$ROOT", str(box.root)) for pattern in exclude]
    box.configure({"retrieval": {"stores": ["~/notes"], "exclude": exclude}})
    assert [note["id"] for note in box.data("list", "--all")] == ["open"]


def test_a_file_that_is_not_markdown_is_named_unless_it_is_excluded(box):
    notes_at(box, ".memory/a.md", ".memory/b.txt", ".memory/c.yaml", ".memory/d.png", "adr/e.rst", "adr/f.yaml")
    box.write(box.store / "config.json", {"retrieval": {"stores": ["adr"]}})
    run = box.cli("list", "--json")
    assert [note["id"] for note in run.json] == ["a"]
    assert ("not b.txt, c.yaml;" in run.stderr, "not e.rst;" in run.stderr) == (True, True)
    box.configure({"retrieval": {"exclude": ["*.{txt,yaml,rst}"]}})
    assert box.cli("list").stderr == ""
