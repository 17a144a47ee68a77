"""Private notes, and the user's decisions, belong to a repository and not to its path."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from memory.claude.backlog import Backlog
from memory.notes import private
from memory.notes.stores import private_folder_at
from memory.project import Project
from tests.support.sandbox import ROOT

FACT, PROMPT = "The kiln sensor reads low when the probe is cold", "why does the kiln sensor read low"


def commit(box, folder, message):
    box.git("commit", "-q", "--allow-empty", "-m", message, cwd=folder)


def new_repository(box, folder, *messages):
    box.git("init", "-q", folder, cwd=box.root)
    for message in messages:
        commit(box, folder, message)
    return folder


def clone(box, source, folder, *options):
    box.git("clone", "-q", *options, source.as_uri(), folder, cwd=box.root)
    return folder


def listed_in(box, folder):
    os.chdir(folder)
    ids = box.listed()
    os.chdir(box.root)
    return ids


def add_in(box, folder, name, text=FACT):
    os.chdir(folder)
    box.data("add", "--name", name, text)
    os.chdir(box.root)


@pytest.fixture
def upstream(box):
    return new_repository(box, box.root / "upstream", "first", "second")


@pytest.fixture
def shop(box, upstream):
    folder = clone(box, upstream, box.root / "shop")
    add_in(box, folder, "kiln")
    return folder


def test_notes_decisions_and_history_follow_a_move(box):
    box.note("forgotten", "Glaze orders need a purchase number", folder=box.project / ".claude/memory")
    box.note("added", "Clay arrives on Mondays", folder=box.project / "docs")
    commit(box, box.project, "first")
    box.data("add", "--name", "kiln", FACT)
    box.data("stores", "add", "docs")
    box.data("forget", "forgotten")
    assert box.ask(PROMPT).ids == ["kiln"]
    Backlog(Project(".")).add(str(box.write(box.root / "session.jsonl", "{}\n")), has_ended=True)
    box.data("feedback", "kiln", "--wrong", "--prompt", PROMPT)
    os.chdir(box.root)
    box.project = box.project.rename(box.root / "renamed")
    os.chdir(box.project)

    assert box.listed() == ["added", "kiln"]
    assert box.ask(PROMPT).ids == []
    assert len(Backlog(Project(".")).ended()) == 1
    assert box.data("report")["facts"]["most_used"] == {"kiln": 1}
    assert [path.parent for path in box.state.glob("projects/*/memories")] == [Path(private_folder_at(os.getcwd()))]


@pytest.mark.parametrize("successor", ["repository", "empty repository", "plain folder"])
@pytest.mark.parametrize("first_opened", ["old path", "new path"])
def test_what_takes_the_old_path_gets_nothing_and_the_notes_are_not_lost(box, shop, successor, first_opened):
    archived = shop.rename(box.root / "archived")
    shop.mkdir()
    if successor != "plain folder":
        new_repository(box, shop, *["another client"] * (successor == "repository"))
    order = [(shop, []), (archived, ["kiln"])][:: 1 if first_opened == "old path" else -1]
    assert [(folder, listed_in(box, folder)) for folder, _ in order] == order
    assert private.arrival_time(str(shop)) > private.arrival_time(str(archived)) == 0


def test_the_user_is_told_where_notes_were_set_aside_and_decisions_go_with_them(box, shop):
    box.note("rule", "Clay arrives on Mondays", folder=shop / ".claude/memory")
    box.note("nested", "Glaze is kept cold", folder=new_repository(box, shop / "lib") / ".claude/memory")
    for folder, name in ((shop, "rule"), (shop / "lib", "nested")):
        os.chdir(folder)
        box.data("forget", name)
    shutil.rmtree(shop / ".git")
    new_repository(box, shop, "another client")
    os.chdir(shop)
    assert "another repository was at" in box.cli("list").stderr
    [kept] = box.ask(PROMPT, cwd=shop).message.split("move the files in ")[1:]
    assert os.listdir(kept.split(" to ")[0]) == ["kiln.md"]
    assert (listed_in(box, shop), listed_in(box, shop / "lib")) == (["rule"], [])


def test_a_link_left_at_the_old_path_is_no_second_clone(box, shop):
    moved = shop.rename(box.root / "moved")
    shop.symlink_to(moved)
    assert listed_in(box, moved) == listed_in(box, shop) == ["kiln"]


def test_two_repositories_swap_paths(box, shop):
    other = new_repository(box, box.root / "other", "unrelated")
    add_in(box, other, "clay", "Clay arrives on Mondays")
    spare = shop.rename(box.root / "spare")
    other.rename(shop)
    spare.rename(other)
    assert (listed_in(box, shop), listed_in(box, other)) == (["clay"], ["kiln"])


@pytest.mark.parametrize("options", [[], ["--depth", "1"], ["--origin", "elsewhere"], ["--template="]], ids=str)
def test_a_fresh_clone_at_the_same_path_keeps_them(box, upstream, shop, options):
    shutil.rmtree(shop)
    commit(box, upstream, "third")
    assert listed_in(box, clone(box, upstream, shop, *options)) == ["kiln"]


def test_a_shallow_clone_passes_them_on(box, upstream):
    shallow = clone(box, upstream, box.root / "shallow", "--depth", "1")
    add_in(box, shallow, "kiln")
    shutil.rmtree(shallow)
    assert listed_in(box, clone(box, upstream, box.root / "full", "--origin", "elsewhere")) == ["kiln"]


@pytest.mark.parametrize("removed", ["first", "second"])
def test_a_second_clone_adopts_them_only_once_the_first_has_gone(box, upstream, shop, removed):
    second = clone(box, upstream, box.root / "second")
    assert listed_in(box, second) == []
    add_in(box, second, "kiln", "Clay arrives on Mondays")
    for folder, name in ((shop, "a"), (second, "b")):
        box.write(Path(private_folder_at(str(folder)), "stores.json"), {"added": [name]})
    gone, left = (shop, second) if removed == "first" else (second, shop)
    box.write(left / "a/one.md", "One")
    box.write(left / "b/two.md", "Two")
    shutil.rmtree(gone)
    os.chdir(left)
    assert sorted(note["description"] for note in box.data("list")) == ["Clay arrives on Mondays", "One", FACT, "Two"]


def test_a_repository_with_no_commit_yet(box):
    folder = new_repository(box, box.root / "new")
    add_in(box, folder, "kiln")
    folder = folder.rename(box.root / "named")
    assert listed_in(box, folder) == ["kiln"]
    commit(box, folder, "first")
    assert listed_in(box, folder) == ["kiln"]
    copy = clone(box, folder, box.root / "copy")
    shutil.rmtree(folder)
    assert listed_in(box, copy) == ["kiln"]


def test_git_init_and_a_rewritten_history_keep_them(box):
    folder = box.root / "plain"
    folder.mkdir()
    add_in(box, folder, "kiln")
    assert listed_in(box, new_repository(box, folder, "first")) == ["kiln"]
    box.git("commit", "-q", "--amend", "--allow-empty", "-m", "reworded", cwd=folder)
    box.git("remote", "add", "origin", new_repository(box, box.root / "server"), cwd=folder)
    assert listed_in(box, folder) == ["kiln"]
    copy = clone(box, folder, box.root / "copy")
    shutil.rmtree(folder)
    assert listed_in(box, copy) == ["kiln"]


@pytest.mark.parametrize("options", [[], ["--bare"]], ids=str)
def test_worktrees_share_them_after_a_move(box, upstream, options):
    main, tree = clone(box, upstream, box.root / "main", *options), box.root / "tree"
    box.git("worktree", "add", "-q", tree, cwd=main)
    add_in(box, tree, "kiln")
    box.git("worktree", "repair", cwd=main.rename(box.root / "moved"))
    assert listed_in(box, tree) == ["kiln"]


def test_git_runs_once_and_writes_nothing_in_the_repository(box, shop, monkeypatch):
    moved = shop.rename(box.root / "moved")
    before = {path: path.stat().st_mtime_ns for path in moved.rglob("*")}
    assert listed_in(box, moved) == ["kiln"]
    assert {path: path.stat().st_mtime_ns for path in moved.rglob("*")} == before
    commit(box, moved, "later")
    monkeypatch.setattr(private, "_git", lambda *_, **__: pytest.fail("git ran"))
    assert listed_in(box, moved) == ["kiln"]


def test_a_repositorys_git_config_starts_no_program(box, shop):
    theirs = new_repository(box, box.root / "download", "theirs")
    program = box.write(box.root / "program", f"#!/bin/sh\ntouch '{box.root}/ran'\n")
    program.chmod(0o755)
    settings = dict.fromkeys(["core.fsmonitor", "core.pager", "pager.rev-list", "core.sshCommand"], program)
    settings |= {"remote.origin.url": shop, "remote.origin.uploadpack": program, "remote.origin.promisor": "true"}
    for key, value in {**settings, "protocol.file.allow": "always", "extensions.partialClone": "origin"}.items():
        box.git("config", key, value, cwd=theirs)
    assert listed_in(box, theirs) == []
    assert not (box.root / "ran").exists()
    # Asked in the ordinary way about a commit that it lacks, git does start it.
    subprocess.run(
        ["git", "cat-file", "-e", "1" * 40],
        cwd=theirs,
        env={**os.environ, "GIT_NO_LAZY_FETCH": "0"},
        capture_output=True,
    )
    assert (box.root / "ran").exists()


def test_without_git_a_move_is_still_followed(box, shop, monkeypatch):
    monkeypatch.setattr(private, "find_program", lambda _: "")
    assert listed_in(box, shop.rename(box.root / "moved")) == ["kiln"]


def test_an_interrupted_move_is_finished_next_time(box, shop, monkeypatch):
    os.chdir(shop.rename(box.root / "moved"))
    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", lambda *_: os.mkdir(box.root))
        assert "were not moved" in box.cli("list").stderr
    assert box.listed() == ["kiln"]


def test_notes_that_cannot_be_set_aside_are_not_read(box, shop):
    shutil.rmtree(shop / ".git")
    os.chdir(new_repository(box, shop, "another client"))
    shutil.rmtree(box.state / "locks")
    box.write(box.state / "locks", "not a folder")
    run = box.cli("list")
    assert (run.stdout, "earlier repository" in run.stderr) == ("", True)


def test_a_private_folder_with_no_record_carries_over(box, upstream):
    folder = clone(box, upstream, box.root / "shop")
    box.note("kiln", FACT, folder=Path(private_folder_at(str(folder)), "memories"))
    box.write(Path(private_folder_at(str(folder)), "project-path.txt"), f"{folder}\n")
    assert listed_in(box, folder) == ["kiln"]
    assert listed_in(box, folder.rename(box.root / "moved")) == ["kiln"]


@pytest.mark.parametrize("evidence", ["commits", "remote"])
def test_format_1_of_the_record_opens(box, evidence):
    record = (ROOT / "tests/formats/repository-1.json").read_text()
    folder = Path(private_folder_at(json.loads(record)["path"]))
    box.write(folder / private.RECORD_FILE, record)
    box.note("kiln", FACT, folder=folder / "memories")
    if evidence == "commits":
        box.base_environment |= dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "2026-01-01T00:00:00Z")
    else:
        box.git("remote", "add", "origin", "git@git.example.invalid:team/shop.git")
    commit(box, box.project, "first")
    assert box.listed() == ["kiln"]
