"""Triggers that the user sets: with `add`, with `edit`, and by replacing or sharing a note."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.sandbox import ROOT
from tests.support.session import Session

FIELDS = ("before", "files", "avoid", "errors", "pinned")
ALL_FLAGS = ("--before", "git push", "--files", "db/", "--avoid", "console.log", "--errors", "disk is full", "--pinned")
ALL_SET = {
    "before": ["git push"],
    "files": ["db/"],
    "avoid": ["console.log"],
    "errors": ["disk is full"],
    "pinned": True,
}
LOG = "# Lessons\n\n## Importer\nIt needs the VPN.\n\n## Coupons\nUpper-case each code.\n\n## Search\nReindex first.\n"


def triggers(box, name):
    note = box.data("show", name)
    return {field: note[field] for field in FIELDS if note[field]}


def suggest(box, name, **fields):
    box.data("enrich", "--stdin", stdin=json.dumps({"triggers": {name: fields}}))


@pytest.fixture(params=["store", "auto"])
def folder(box, request):
    """A writable store, and a read-only one."""
    return getattr(box, request.param)


def test_add_writes_each_value_as_it_was_typed(box):
    flags = [
        "--before",
        "jq .a,.b",
        "--files",
        "*.{ts,tsx}, db/",
        "--avoid",
        r"/\bPLAN-\d{1,4}/",
        "--errors",
        "a: 'b', #c",
    ]
    box.data("add", "Ask first", "--name", "rule", *flags, "--files", box.project / "src/app.py")
    assert triggers(box, "rule") == {
        "before": ["jq .a,.b"],
        "files": ["*.{ts,tsx}", "db/", "src/app.py"],
        "avoid": [r"/\bPLAN-\d{1,4}/"],
        "errors": ["a: 'b', #c"],
    }


def test_add_takes_no_trigger_from_the_text_and_names_the_flag(box):
    run = box.cli("add", "Always lint before you run `git push`.", "--name", "rule")
    assert triggers(box, "rule") == {}
    assert "`memory edit rule` with --before" in run.stdout


@pytest.mark.parametrize(
    ("flag", "value", "warning"),
    [
        ("--before", "Read", "can never match"),
        ("--avoid", "/(unclosed/", "can never match"),
        ("--errors", "password=hunter22", "looked like a secret"),
        ("--files", "scr/app.py", "no file matches scr/app.py"),
    ],
)
def test_add_and_edit_name_a_trigger_that_cannot_match(box, flag, value, warning):
    box.note("other", "Another fact")
    assert warning in box.cli("add", "A fact", flag, value).stderr
    assert warning in box.cli("edit", "other", flag, value).stderr


@pytest.mark.parametrize("flags", [("--before", "Read"), ("--avoid", "/(unclosed/"), ("--errors", "password=hunter22")])
def test_a_trigger_that_can_never_match_is_not_listed_as_working(box, flags):
    box.note("rule", "Ask first")
    assert box.cli("edit", "rule", *flags).stdout.endswith("It is injected when a prompt matches.\n")


def test_add_and_edit_say_when_a_call_will_be_blocked(box):
    assert "blocked" not in box.cli("add", "Ask first", "--name", "rule", "--errors", "disk is full", "--pinned").stdout
    assert "blocked once" in box.cli("edit", "rule", "--before", "git push").stdout
    assert "blocked once" in box.cli("add", "Log properly", "--avoid", "console.log").stdout


def test_a_note_that_the_settings_exclude_is_saved_with_a_warning(box):
    box.set("retrieval.exclude", '["**/draft*"]')
    run = box.cli("add", "A fact", "--name", "draft", "--scope", "project", "--json")
    assert (Path(run.json["path"]).exists(), "exclude its file" in run.stderr) == (True, True)


def test_edit_adds_to_each_field_and_writes_only_a_writable_file(box, folder):
    path = box.note("rule", "Ask first", folder=folder, before="make release")
    before = path.read_bytes()
    box.data("edit", "rule", *ALL_FLAGS, "--cue", "ship the quokka")
    assert triggers(box, "rule") == {**ALL_SET, "before": ["make release", "git push"]}
    assert box.found("quokka") == ["rule"]
    if folder == box.auto:
        assert path.read_bytes() == before
    else:
        assert all(text in path.read_text() for text in ("git push", "console.log", "pinned: true", "quokka"))


def test_edit_of_a_logs_entry_leaves_the_file_and_the_other_entries_alone(box):
    path = box.write(box.store / "lessons.md", LOG)
    box.data("edit", "lessons#importer", "--before", "make import")
    assert "needs the VPN" in Session(box).run("make import").context
    assert (triggers(box, "lessons#coupons"), path.read_text()) == ({}, LOG)
    assert "is a log" in box.cli("edit", "lessons", "--pinned").stderr


def test_clear_empties_one_field_and_can_replace_it(box, folder):
    box.note("rule", "Ask first", folder=folder, before="[git push, git tag]", paths="db/", errors="disk is full")
    box.data("edit", "rule", "--clear", "files", "--clear", "before", "--before", "git tag")
    assert triggers(box, "rule") == {"before": ["git tag"], "errors": ["disk is full"]}
    box.data("edit", "rule", "--before", "git push")
    assert sorted(triggers(box, "rule")["before"]) == ["git push", "git tag"]


def test_edit_says_when_a_change_could_not_go_in_a_writable_file(box):
    box.note("rule", "Ask first", globs="db/", before="git push")
    assert ["only to you" in box.cli("edit", "rule", "--clear", field).stderr for field in ("before", "files")] == [
        0,
        1,
    ]


def test_a_pin_can_be_removed_and_set_again(box, folder):
    box.note("rule", "Ask first", folder=folder, pinned="true")
    pins = [box.data("edit", "rule", flag)["pinned"] for flag in ("--no-pinned", "--pinned", "--clear=pinned")]
    assert pins == [False, True, False]


def test_what_is_later_written_in_the_file_counts(box, folder):
    box.note("rule", "Ask first", folder=folder, before="git push")
    box.data("edit", "rule", "--clear", "before")
    box.note("rule", "Ask first", folder=folder, before="make release")
    assert triggers(box, "rule") == {"before": ["make release"]}


def test_cleared_cues_are_not_written_again(box, folder):
    box.note("rule", "Ask first", folder=folder)
    box.data("enrich", "--stdin", stdin='{"rule": ["quokka"]}')
    box.data("edit", "rule", "--clear", "cues")
    assert (box.found("quokka"), box.data("enrich", "--list")) == ([], [])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [([], "nothing to change"), (["--before", " "], "nothing to change"), (["--clear", "cues"], "not ours")],
)
def test_a_refused_edit_says_why(box, flags, cause):
    box.note("rule", "Ask first", folder=box.auto, cues="[mine]")
    run = box.cli("edit", "rule", *flags)
    assert (run.code, cause in run.stderr) == (1, True)


def test_adding_to_a_models_field_keeps_its_values_and_leaves_its_other_fields_out_of_the_file(box):
    path = box.note("rule", "Ask first")
    suggest(box, "rule", before=["git push"], errors=["disk quota exceeded"])
    box.data("edit", "rule", "--before", "git tag")
    assert triggers(box, "rule") == {"before": ["git push", "git tag"], "errors": ["disk quota exceeded"]}
    assert "quota" not in path.read_text()


@pytest.mark.parametrize("scope", ["private", "project", "global"])
def test_a_replacement_keeps_the_triggers_after_the_old_note_is_deleted(box, scope):
    old = box.data("add", "Ask Dana", "--name", "old", *ALL_FLAGS)
    new = box.data("add", "Ask Priya", "--supersedes", "old", "--scope", scope)
    Path(old["path"]).unlink()
    assert triggers(box, new["id"]) == ALL_SET


def test_a_replacement_with_its_own_trigger_says_what_it_drops(box):
    box.note("old", "Ask Dana", before="git push", pinned="true")
    run = box.cli("add", "Ask Priya", "--name", "new", "--supersedes", "old", "--before", "git tag")
    assert triggers(box, "new") == {"before": ["git tag"]}
    assert "Unlike old, it is not injected before `git push` or at the start of every session." in run.stderr


def test_a_replacement_can_decline_the_pin(box):
    box.note("old", "Ask Dana", pinned="true")
    box.data("add", "Ask Priya", "--name", "new", "--supersedes", "old", "--no-pinned")
    assert triggers(box, "new") == {}


def test_a_replacement_keeps_a_models_triggers_as_a_models(box):
    old = box.note("old", "Ask Dana")
    suggest(box, "old", before=["git push"])
    new = box.data("add", "Ask Priya", "--name", "new", "--supersedes", "old")
    old.unlink()
    assert (triggers(box, "new"), "git push" in Path(new["path"]).read_text()) == ({"before": ["git push"]}, False)


def test_adding_a_trigger_keeps_the_inherited_ones(box, folder):
    box.note("old", "Ask Dana", folder=folder, before="git push")
    box.note("new", "Ask Priya", folder=folder, supersedes="old")
    box.data("edit", "new", "--errors", "disk is full")
    assert triggers(box, "new") == {"before": ["git push"], "errors": ["disk is full"]}


def test_a_repositorys_regular_expression_is_never_copied_into_the_users_own_note(box):
    box.note("old", "Tidy", avoid="'/(a+)+$/'", before="git push")
    path = Path(box.data("add", "Be tidy", "--name", "new", "--supersedes", "old")["path"])
    assert (triggers(box, "new")["before"], "a+" in path.read_text()) == (["git push"], False)
    box.data("edit", "new", "--before", "git tag")
    assert triggers(box, "new") == {"before": ["git push", "git tag"]}


def test_share_publishes_the_users_triggers_and_not_a_models(box):
    box.note("rule", "Ask first", folder=box.auto, paths="db/")
    suggest(box, "rule", errors=["disk quota exceeded"])
    box.data("edit", "rule", "--before", "git push", "--clear", "files")
    shared = box.data("share", "rule")
    assert triggers(box, shared["id"]) == {"before": ["git push"], "errors": ["disk quota exceeded"]}
    assert [word in Path(shared["path"]).read_text() for word in ("git push", "quota")] == [True, False]


def test_share_does_not_publish_a_logs_forgotten_entry(box):
    box.write(box.auto / "lessons.md", LOG)
    box.data("forget", "lessons#importer")
    assert ("hidden entries" in box.cli("share", "lessons").stderr, list(box.store.iterdir())) == (True, [])


def test_feedback_on_a_note_that_a_trigger_injected_gives_the_command_that_stops_it(box):
    box.note("tabs", "The importer uses tabs", files='"*.py"')
    advice = "`memory edit tabs --clear files`"
    assert advice in box.cli("feedback", "tabs", "--wrong").stderr
    session = Session(box)
    session.say("tidy up the totals function")
    assert session.touch("total.py").ids == ["tabs"]
    assert advice in box.cli("feedback", "tabs", "--wrong").stdout
    box.data(*advice.strip("`").split()[1:])
    assert Session(box).touch("total.py").ids == []


def test_feedback_says_so_when_the_prompt_is_no_longer_in_the_transcript(box):
    box.note("tabs", "The importer uses tabs")
    session = Session(box)
    session.say("tidy up the totals function")
    session.transcript.unlink()
    run = box.cli("feedback", "tabs", "--missed")
    assert (run.code, "no longer in Claude Code's transcript" in run.stderr) == (1, True)


def test_the_frozen_samples_keep_their_triggers(box):
    box.write(box.store / "logging.md", (ROOT / "tests/formats/note-2.txt").read_text())
    box.note("rule", "Ask before pushing", folder=box.auto, before="[git push, git tag]", pinned="true")
    box.state.mkdir(parents=True)
    with closing(sqlite3.connect(box.state / "annotations.db")) as db:
        script = (ROOT / "tests/formats/annotations-3-triggers.sql").read_text()
        db.executescript(script.replace("$AUTO", str(box.auto)))
    assert triggers(box, "logging") == {
        "files": ["web/**"],
        "avoid": ["console.log", r"/\bdebugger;?$/"],
        "errors": ["error: 'console' is not defined"],
    }
    assert triggers(box, "rule") == {
        "before": ["git tag", "make release"],
        "errors": ["protected branch hook declined"],
    }
    box.data("edit", "rule", "--clear", "before")
    assert [note["id"] for note in box.data("enrich", "--list")] == ["logging"]
