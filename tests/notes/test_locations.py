import os

import pytest

from memory.claude.settings import project_folder

PROMPT = "which port does the dev server listen on"
FACT = "The dev server listens on port 8080"


def test_every_store_is_read_from_a_sub_folder_and_a_worktree(box):
    box.note("a", "In the project")
    box.note("b", "In auto memory", folder=box.auto / "deep/down")
    box.note("c", "In another tool's store", folder=box.project / ".claude/memory")
    box.note("MEMORY", "An index", folder=box.auto)
    box.data("add", "Private", "--name", "d")
    box.data("add", "Global", "--name", "e", "--scope", "global")
    expected = {"a": "project", "b": "auto", "c": "other", "d": "private", "e": "global"}
    for folder in (box.project, box.project / "src/deep", box.worktree()):
        folder.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
        assert {note["id"]: note["scope"] for note in box.data("list")} == expected


def test_an_unrelated_repository_of_the_same_name_shares_nothing(box):
    box.data("add", FACT)
    twin = box.root / "elsewhere" / box.project.name
    twin.mkdir(parents=True)
    box.git("init", "-q", cwd=twin)
    assert box.ask(PROMPT, cwd=box.worktree()).ids
    assert box.ask(PROMPT, cwd=twin).ids == []


def test_the_worktree_wins_on_an_id_and_takes_the_writes(box):
    box.note("ports", FACT)
    worktree = box.worktree()
    own = box.note("ports", FACT.replace("8080", "9090"), folder=worktree / ".memory")
    assert box.ask(PROMPT, cwd=worktree).paths == [own]
    os.chdir(worktree)
    assert box.listed() == ["ports"]
    assert box.data("add", "More", "--scope", "project")["path"].startswith(str(worktree))


def test_outside_git_the_launch_folder_is_the_project(box):
    launch = box.root / "plain"
    (launch / "sub").mkdir(parents=True)
    box.note("ports", FACT, folder=box.client_folder(launch) / "memory")
    os.environ["CLAUDE_PROJECT_DIR"] = str(launch)
    assert box.ask(PROMPT, cwd=launch / "sub").ids == ["ports"]


@pytest.mark.parametrize("settings", ["home/.claude/settings.json", "my project/.claude/settings.local.json"])
def test_auto_memory_can_be_moved(box, settings):
    box.write(box.root / settings, {"autoMemoryDirectory": "~/notes"})
    box.note("moved", FACT, folder=box.home / "notes")
    box.note("stale", FACT, folder=box.auto)
    assert box.listed() == ["moved"]


def test_claude_config_dir_moves_the_state(box):
    os.environ["CLAUDE_CONFIG_DIR"] = str(box.root / "config")
    box.note("ports", FACT, folder=box.root / "config/memory-recall/memories")
    assert box.ask(PROMPT).ids == ["ports"]
    assert not box.state.exists()


def test_slugs():
    assert os.path.basename(project_folder("/a b/é😀_1")) == "-a-b-----1"
    # From JavaScript: Math.abs([...path].reduce((h, c) => (h * 31 + c.charCodeAt(0)) | 0, 0)).toString(36)
    assert os.path.basename(project_folder("/" + "a" * 250)) == "-" + "a" * 199 + "-feo44x"


def test_clashing_ids_are_qualified_and_have_no_spaces_or_colons(box):
    box.note("ports", FACT)
    box.note("ports", "Another fact", folder=box.auto / "sub")
    box.note("to do: later", "Something")
    assert box.listed() == ["auto/sub/ports", "project/ports", "to-do-later"]
    assert "could be any of" in box.cli("show", "ports").stderr
    assert box.data("show", "auto/sub/ports")["scope"] == "auto"


def test_a_store_reached_by_two_routes_is_read_once(box):
    box.note("ports", FACT, folder=box.store / "sub")
    box.auto.parent.mkdir(parents=True)
    box.auto.symlink_to(box.store)
    box.configure({"retrieval": {"stores": [".memory/sub"]}})
    assert box.listed() == ["ports"]


@pytest.mark.parametrize("link", [".memory/ports.md", ".memory/folder", ".claude/memory"])
def test_a_link_out_of_the_store_is_ignored_with_a_warning(box, link):
    outside = box.note("ports", FACT, folder=box.home / "private")
    (box.project / link).parent.mkdir(exist_ok=True)
    (box.project / link).symlink_to(outside if link.endswith(".md") else outside.parent)
    run = box.ask(PROMPT)
    assert run.ids == []
    assert "links out" in run.message


def test_the_hook_writes_nothing_in_the_repository(box):
    box.note("ports", FACT)
    before = sorted(box.project.rglob("*"))
    assert box.ask(PROMPT).ids == ["ports"]
    assert sorted(box.project.rglob("*")) == before
