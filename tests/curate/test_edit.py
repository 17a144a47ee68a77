import os
from pathlib import Path

import pytest

from memory.notes.note import today


def test_add_with_every_field(box):
    box.note("old", "Use npm")
    options = "--scope project --type decision --tags a,b --tag c --files x.json --expires 2999/1/2 --supersedes old"
    description = 'Use pnpm: "always" #1\nstatus: retired'
    added = box.data("add", "The body.", *options.split(), "--description", description, "--cue", "add lodash, please")
    assert Path(added["path"]).parent == box.store
    shown = box.data("show", added["id"])
    assert (shown["description"], shown["body"]) == ('Use pnpm: "always" #1 status: retired', "The body.")
    assert (shown["tags"], shown["cues"], shown["expires"]) == (["a", "b", "c"], ["add lodash, please"], "2999-01-02")
    assert box.listed() == box.found("lodash") == [added["id"]]


@pytest.mark.parametrize("text", ["../../etc/passwd", "MEMORY", "---", "数据库" * 99, "-rf", "a: b\n---\nc", "!!!"])
def test_any_text_is_kept_whole_inside_the_store(box, text):
    added = box.data("add", "-", stdin=text)
    assert Path(added["path"]).parent.name == "memories"
    assert box.data("show", added["path"])["body"] == text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [([" "], "empty"), (["x", "--expires", "1/2/27"], "YYYY-MM-DD"), (["x", "--supersedes", "nobody"], "no note has")],
)
def test_a_refused_add_saves_nothing(box, arguments, cause):
    run = box.cli("add", *arguments)
    assert (run.code, cause in run.stderr, box.listed()) == (1, True, [])


def test_add_warns_of_a_near_duplicate_and_overwrites_nothing(box):
    first = box.data("add", "Deploys go out from the main branch on Tuesdays", "--name", "deploys")
    run = box.cli("add", "Deploys go out on Tuesdays, from main", "--name", "deploys")
    assert f"near-duplicate of {first['id']}" in run.stderr
    assert box.listed() == ["deploys", "deploys-2"]
    assert box.cli("add", "The logo is teal on Tuesdays").stderr == ""


def test_add_saves_no_secret(box):
    run = box.cli("add", "password=hunter22 opens staging", "--cue", "password: hunter22", "--json")
    assert "secret" in run.stderr
    assert "hunter22" not in run.json["path"] + Path(run.json["path"]).read_text()


@pytest.mark.parametrize("scope", ["private", "project", "global"])
def test_the_user_can_supersede_their_own_note_from_any_scope(box, scope):
    box.note("old", "Use npm", folder=box.auto)
    added = box.data("add", "Use pnpm", "--scope", scope, "--supersedes", "old")
    assert box.listed() == [added["id"]]


def test_two_peoples_notes_under_one_title_merge_cleanly(box):
    other = box.worktree()
    for folder, text in ((other, "Theirs"), (box.project, "Ours")):
        os.chdir(folder)
        box.data("add", text, "--name", "testing", "--scope", "project")
        box.git("add", ".", cwd=folder)
        box.git("commit", "-m", text, cwd=folder)
    box.git("merge", "branch", "-m", "merge")
    assert len(box.listed()) == 2


@pytest.mark.parametrize(
    "text", ["Plain fact.\n", "\ufeff---\r\nstatus: accepted\r\nextra: kept # too\r\n---\r\nPlain fact.\r\n"]
)
@pytest.mark.parametrize("store", ["store", "auto"])
def test_forget_and_restore_leave_a_file_as_it_was(box, text, store):
    path = box.write(getattr(box, store) / "fact.md", text)
    os.utime(path, (1e9, 1e9))
    assert box.data("forget", "fact")["hidden"] == "retired"
    assert (path.read_bytes() == text.encode()) == (store == "auto")
    for index in (box.state / "cache").iterdir():
        index.unlink()
    assert box.ask("plain fact").ids == []
    assert box.data("restore", "fact")["hidden"] is None
    assert (box.ask("plain fact").ids, path.read_bytes(), path.stat().st_mtime) == (["fact"], text.encode(), 1e9)


@pytest.mark.parametrize("store", ["store", "auto"])
def test_restore_overrules_whatever_hides_a_note(box, store):
    folder = getattr(box, store)
    box.note("fact", "A fact", folder=folder, status="archived", expires="2001-01-01")
    box.note("newer", "Another", folder=folder, supersedes="fact")
    box.data("restore", "fact")
    assert box.listed() == ["fact", "newer"]
    box.data("forget", "fact")
    assert box.listed() == ["newer"]


def test_forgetting_a_read_only_note_holds_in_every_worktree(box):
    worktree = box.worktree()
    for root in (box.project, worktree):
        box.note("fact", "A fact", folder=root / ".claude/memory")
    box.data("forget", "fact")
    os.chdir(worktree)
    assert box.listed() == []


def test_share_copies_with_cues_and_the_original_stands_in_where_the_copy_is_absent(box):
    original = box.note("ports", "Port 8080, password=hunter22", folder=box.auto, custom="kept")
    before = original.read_bytes()
    box.data("enrich", "--stdin", stdin='{"ports": ["cannot connect"]}')
    shared = box.data("share", "ports")
    copy = Path(shared["path"])
    assert (copy.parent, shared["cues"], original.read_bytes()) == (box.store, ["cannot connect"], before)
    assert "custom: kept" in copy.read_text()
    assert "hunter22" not in copy.read_text()
    assert box.listed() == [shared["id"]]
    assert "already in the repository" in box.cli("share", shared["id"]).stderr
    copy.unlink()
    assert box.listed() == ["ports"]


def test_a_global_note_replaces_a_projects_note_without_naming_it_for_every_project(box):
    box.note("old", "Use npm")
    box.data("add", "Use yarn", "--name", "older", "--scope", "global")
    added = box.data("add", "Use pnpm", "--name", "new", "--scope", "global", "--supersedes", "old,older")
    assert (added["supersedes"], box.listed()) == (["older"], ["new"])
    box.note("old", "Another project's fact", folder=box.root / "other/.memory")
    os.chdir(box.root / "other")
    assert box.listed() == ["new", "old"]


@pytest.mark.parametrize(
    ("line", "is_mentioned"),
    [("- [Ports](my%20ports.md) - 8080", True), ("- [[my ports]]", True), ("- [Old](not-my ports.md)", False)],
)
def test_forgetting_an_auto_memory_points_to_its_line_in_claude_codes_index(box, line, is_mentioned):
    box.note("my ports", "Port 8080", folder=box.auto)
    index = box.write(box.auto / "MEMORY.md", f"# Index\n{line}\n")
    assert (f"{index}, line 2" in box.cli("forget", "my-ports").stdout) == is_mentioned
    assert box.data("forget", "my-ports")["still_listed_at"] == (f"{index}, line 2" if is_mentioned else None)
    assert index.read_text() == f"# Index\n{line}\n"


def test_restore_after_two_forgettings_gives_a_live_note_and_keeps_a_last_day_of_today(box):
    path = box.note("a", "A fact", status="archived", expires=today())
    box.data("forget", "a")
    box.data("restore", "a")
    assert path.read_text() == f"---\ndescription: A fact\nexpires: {today()}\n---\n\n\n"


def test_forget_does_not_follow_or_stumble_on_claude_codes_index(box):
    box.note("a", "A fact", folder=box.auto)
    index = box.write(box.auto / "MEMORY.md", b"- [A](a.md) \xff")
    assert box.data("forget", "a")["still_listed_at"] is None
    index.unlink()
    index.symlink_to(box.write(box.home / "elsewhere.md", "- [A](a.md)"))
    assert box.data("forget", "a")["still_listed_at"] is None


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
@pytest.mark.parametrize(("scope", "is_private"), [("private", True), ("global", True), ("project", False)])
def test_only_the_teams_notes_can_be_read_by_others(box, scope, is_private):
    before = os.umask(0o022)
    path = box.data("add", "A fact", "--scope", scope)["path"]
    os.umask(before)
    assert (os.stat(path).st_mode & 0o077 == 0) == is_private


def test_a_saved_note_has_its_day_and_a_description_in_its_file(box):
    with open(box.data("add", "A fact")["path"], encoding="utf-8") as file:
        assert file.read() == f"---\ndescription: A fact\ndate: {today()}\n---\n\nA fact\n"
