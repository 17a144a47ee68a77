import os
import sys

import pytest

from tests.support.sandbox import ROOT

SECRET = "hunter" + "22"
CONFLICT = "Ports.\n{} ours\n80\n{}\n81\n{} theirs\n".format(*(mark * 7 for mark in "<=>"))


def faults(box, *paths):
    run = box.cli("check", *paths, "--json")
    found = [(os.path.basename(fault["path"]), fault["kind"]) for fault in run.json["faults"]]
    assert run.code == bool(found)
    return found


def test_sound_notes_pass(box):
    box.write(box.project / "db/001.sql", "")
    box.note("old", "Use npm", files="gone.js", supersedes="long-gone")
    box.note("new", "Use pnpm", supersedes="[[Old|the npm note]]", files="[db, '*.sql', db/001.sql:3, '!x', ~/.npmrc]")
    box.note("prose", "The password is kept in the vault", status="retired", files="gone.js")
    run = box.cli("check")
    assert (run.code, run.stdout) == (0, "Checked 3 files, and found 0 faults.\n")


def test_a_packages_own_store_is_checked_from_the_root(box):
    bad = box.write(box.project / "packages/api/.memory/bad.md", CONFLICT)
    box.write(box.project / "node_modules/theirs/.memory/theirs.md", CONFLICT)
    assert faults(box) == faults(box, bad) == faults(box, "packages/api") == [("bad.md", "conflict")]


def test_each_kind_of_fault_is_named_and_no_secret_is_printed(box):
    box.write(box.store / "a.md", "café".encode("latin-1"))
    box.write(box.store / "deep/b.md", f"{CONFLICT}password={SECRET}")
    box.note("c", "Staging", f"Log in with\npassword={SECRET}", status="retired")
    box.note("d", "New", supersedes=f"a, nobody, password={SECRET}", folder=box.project / ".claude/memory")
    box.note("e", "Schema", paths="[.memory/*.md, db/*.sql]")
    kinds = [kind for _, kind in faults(box)]
    assert kinds == "secret supersedes supersedes unreadable secret conflict secret files".split()
    printed = box.cli("check").stdout
    assert ".memory/c.md: line 7 seems to hold a secret" in printed
    assert ("supersedes nobody," in printed, "has db/*.sql," in printed) == (True, True)
    assert SECRET not in printed + box.cli("check", "--json").stdout


def test_of_the_files_that_pre_commit_passes_only_notes_are_checked(box):
    box.note("old", "Use npm", files="gone.js")
    box.note("fine", "Use pnpm", supersedes="other")
    box.note("other", "Use yarn")
    box.write(box.project / "README.md", CONFLICT)
    assert faults(box, ".memory/fine.md", "README.md") == []
    assert faults(box, ".memory/fine.md", ".memory/old.md", ".memory/old.md") == [("old.md", "files")]


@pytest.mark.parametrize("path", ["my project", "my project/.memory", "my project/.memory/deep/"])
def test_a_repository_or_folder_is_checked_from_anywhere(box, path):
    box.write(box.store / "deep/bad.md", CONFLICT)
    os.chdir(box.root)
    assert faults(box, path) == [("bad.md", "conflict")]


def test_a_folder_that_is_no_store_is_checked_when_it_is_named_or_the_repository_lists_it(box):
    box.write(box.project / "docs/bad.md", CONFLICT)
    box.write(box.root / "loose/worse.md", CONFLICT)
    assert (faults(box), faults(box, "docs")) == ([], [("bad.md", "conflict")])
    assert faults(box, box.root / "loose") == faults(box, box.root / "loose/worse.md") == [("worse.md", "conflict")]
    box.write(box.store / "config.json", {"retrieval": {"stores": ["docs"]}})
    assert faults(box) == [("bad.md", "conflict")]


def test_what_git_ignores_is_no_note_and_matches_no_glob(box):
    box.write(box.project / ".gitignore", "local.md\nbuild/\n")
    box.write(box.store / "local.md", CONFLICT)
    box.write(box.project / "build/a.o", "")
    box.note("built", "Objects", files="build/*.o")
    assert faults(box) == [("built.md", "files")]


def test_a_link_out_of_the_store_is_named_and_not_read(box):
    (box.store / "link.md").symlink_to(box.write(box.root / "outside.md", f"password={SECRET}"))
    assert faults(box) == [("link.md", "unreadable")]


def test_the_users_own_stores_settings_and_annotations_play_no_part(box):
    box.write(box.project / "docs/bad.md", CONFLICT)
    box.configure({"retrieval": {"stores": ["docs"]}})
    box.note("mine", f"password={SECRET}", folder=box.auto)
    box.note("theirs", "A fact", supersedes="mine", folder=box.project / ".claude/memory")
    box.data("forget", "theirs")
    assert faults(box) == [("theirs.md", "supersedes")]


def test_it_needs_no_home_and_no_git_and_writes_nothing(box):
    box.note("a", "A fact", files="[.memory/*.md, db/*.sql]")
    before = sorted(box.root.rglob("*"))
    for environment in ({"PATH": ""}, box.base_environment):
        run = box.run([sys.executable, "-m", "memory", "check"], env={**environment, "PYTHONPATH": str(ROOT)})
        assert (run.code, run.stdout.count("matches nothing"), run.stderr) == (1, 1, "")
    assert sorted(box.root.rglob("*")) == before


def test_nothing_to_check_is_an_error(box):
    assert "does not exist" in box.cli("check", "nowhere").stderr
    os.chdir(box.home)
    assert "in no repository" in box.cli("check").stderr
