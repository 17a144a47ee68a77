import os
import sys

import pytest

from memory.curate import check
from memory.library import Library
from tests.support.sandbox import ROOT

SECRET = "hunter" + "22"
CONFLICT = "Ports.\n{} ours\n80\n{}\n81\n{} theirs\n".format(*(mark * 7 for mark in "<=>"))


def problems(box, *paths):
    run = box.cli("check", *paths, "--json")
    listed = [(os.path.basename(found["path"]), found["kind"]) for found in run.json["faults"]]
    assert run.code == bool(listed)
    return listed


def test_sound_notes_pass(box):
    box.write(box.project / "db/001.sql", "")
    box.note("old", "Use npm", files="gone.js", supersedes="long-gone")
    box.note("new", "Use pnpm", supersedes="[[Old|the npm note]]", files="[db, '*.sql', db/001.sql:3, '!x']")
    box.note("prose", "The password is kept in the vault", status="retired", files="gone.js")
    run = box.cli("check")
    assert (run.code, run.stdout) == (0, "Checked 3 files, and found 0 problems.\n")


def test_a_packages_own_store_is_checked_from_the_root(box):
    bad = box.write(box.project / "packages/api/.memory/bad.md", CONFLICT)
    box.write(box.project / "node_modules/theirs/.memory/theirs.md", CONFLICT)
    assert problems(box) == problems(box, bad) == problems(box, "packages/api") == [("bad.md", "conflict")]


def test_each_kind_of_problem_is_named_and_no_secret_is_printed(box):
    box.write(box.store / "a.md", "café".encode("latin-1"))
    box.write(box.store / "deep/b.md", f"{CONFLICT}password={SECRET}")
    box.note("c", "Staging", f"Log in with\npassword={SECRET}", status="retired")
    box.note("d", "New", supersedes=f"a, nobody, password={SECRET}", folder=box.project / ".claude/memory")
    box.note("e", "Schema", paths="[.memory/*.md, db/*.sql]")
    kinds = [kind for _, kind in problems(box)]
    assert kinds == "secret supersedes supersedes unreadable secret conflict secret files".split()
    printed = box.cli("check").stdout
    assert ".memory/c.md: line 7 seems to contain a secret" in printed
    assert ("supersedes nobody," in printed, "has db/*.sql," in printed) == (True, True)
    assert SECRET not in printed + box.cli("check", "--json").stdout


def test_of_the_files_that_pre_commit_passes_only_notes_are_checked(box):
    box.note("old", "Use npm", files="gone.js")
    box.note("fine", "Use pnpm", supersedes="other")
    box.note("other", "Use yarn")
    box.write(box.project / "README.md", CONFLICT)
    assert problems(box, ".memory/fine.md", "README.md") == []
    assert problems(box, ".memory/fine.md", ".memory/old.md", ".memory/old.md") == [("old.md", "files")]


@pytest.mark.parametrize("path", ["my project", "my project/.memory", "my project/.memory/deep/"])
def test_a_repository_or_folder_is_checked_from_anywhere(box, path):
    box.write(box.store / "deep/bad.md", CONFLICT)
    os.chdir(box.root)
    assert problems(box, path) == [("bad.md", "conflict")]


def test_a_folder_that_is_no_store_is_checked_when_it_is_named_or_the_repository_lists_it(box):
    box.write(box.project / "docs/bad.md", CONFLICT)
    box.write(box.root / "loose/worse.md", CONFLICT)
    assert (problems(box), problems(box, "docs")) == ([], [("bad.md", "conflict")])
    assert problems(box, box.root / "loose") == problems(box, box.root / "loose/worse.md") == [("worse.md", "conflict")]
    box.write(box.store / "config.json", {"retrieval": {"stores": ["docs"]}})
    assert problems(box) == [("bad.md", "conflict")]


def test_what_git_ignores_is_no_note(box):
    box.write(box.project / ".gitignore", "local.md\n")
    box.write(box.store / "local.md", CONFLICT)
    assert problems(box) == []


@pytest.mark.parametrize(
    ("pattern", "exists"),
    [
        ("src/v[12].py", True),
        ("src/v[34].py", False),
        ("/src/{v1,v9}.py", True),
        ("*.py", True),
        ("*.rs", False),
        ("**/page.tsx", True),
        ("app/[id]/page.tsx", True),
        ("app/\\[id\\]/*.tsx", True),
        ("app/*.tsx", False),
        ("s*/", True),
        ("build/*.o", True),
        ("linked/*.py", True),
        ("gone/**", False),
    ],
)
def test_check_and_audit_call_a_pattern_unmatched_only_if_no_file_matches(box, pattern, exists):
    for name in ("src/v1.py", "app/[id]/page.tsx", "build/a.o"):
        box.write(box.project / name, "")
    box.write(box.project / ".gitignore", "build/\n")
    (box.project / "linked").symlink_to("src")
    box.note("note", "Both versions are frozen", files=f"['{pattern}']")
    assert problems(box) == ([] if exists else [("note.md", "files")])
    assert len(box.data("audit", "--no-model")["notes"][0]["flaws"]) == (not exists)


def test_nothing_is_said_of_files_outside_the_repository_or_past_the_time_limit(box, monkeypatch):
    (box.project / "out").symlink_to(box.home)
    box.note("outside", "A fact", files="out/absent.txt")
    box.note("slow", "Another fact", files="'**/*.rs'")
    assert problems(box) == [("slow.md", "files")]
    monkeypatch.setattr(check, "GLOB_SECONDS", -1)
    assert problems(box) == []


@pytest.mark.parametrize("trigger", [{"before": "Read"}, {"avoid": "/a(/"}, {"errors": "/(a+)+b/"}])
def test_a_trigger_that_can_never_match_is_named_and_its_fix_works(box, trigger):
    box.note("rule", "Mind the release", **trigger)
    assert problems(box) == [("rule.md", "trigger")]
    [finding] = check.findings(Library(str(box.project)), ["trigger"])
    assert box.data("audit", "--no-model")["notes"][0]["flaws"] == [finding.problem]
    box.data(*finding.fix.split("`")[1].replace("VALUE", "deploy").split()[1:])
    assert problems(box) == []


def test_the_users_own_store_is_not_checked_against_the_wrong_project(box):
    box.write(box.project / "src/a.py", "")
    note = box.data("add", "--files", "src/a.py", "--avoid", "/(ab)+c/", "A fact about that file")
    assert problems(box, os.path.dirname(note["path"])) == []


def test_a_note_can_supersede_a_file_or_an_entry_by_any_of_its_names(box):
    box.write(box.store / "deep/Old Way.md", "Use npm")
    box.write(box.store / "LESSONS.md", "## Ports\n\nUse 80.\n\n## Hosts\n\nUse localhost.\n")
    box.note("new", "Use pnpm", supersedes="['[[Old Way]]', deep/Old Way.md, LESSONS#ports]")
    assert problems(box) == []


def test_a_link_out_of_the_store_is_named_and_not_read(box):
    (box.store / "link.md").symlink_to(box.write(box.root / "outside.md", f"password={SECRET}"))
    assert problems(box) == [("link.md", "unreadable")]


def test_the_users_own_stores_settings_and_annotations_play_no_part(box):
    box.write(box.project / "docs/bad.md", CONFLICT)
    box.configure({"retrieval": {"stores": ["docs"]}})
    box.note("mine", f"password={SECRET}", folder=box.auto)
    box.note("theirs", "A fact", supersedes="mine", folder=box.project / ".claude/memory")
    box.data("forget", "theirs")
    assert problems(box) == [("theirs.md", "supersedes")]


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


def test_the_files_of_a_packages_note_may_start_at_the_package(box):
    package = box.write(box.project / "web/src/cart.ts", "").parents[1]
    for name in ("cart", "gone"):
        box.note(name, "Totals are in cents", folder=package / ".memory", files=f"src/{name}.ts")
    assert problems(box) == [("gone.md", "files")]
