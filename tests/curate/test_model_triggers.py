"""Triggers that a model writes."""

import json

import pytest

from memory.curate.enrich import enrich_unattended
from memory.library import Library
from tests.support.mock_api import Scripted
from tests.support.session import Session

REPLY = {"cues": {"rule": ["ship it"]}, "triggers": {"rule": {"before": ["git push"]}}}


def suggest(box, **fields):
    return box.cli("enrich", "--stdin", stdin=json.dumps({"triggers": {"rule": fields}})).stdout


def waiting(box):
    return [note["id"] for note in box.data("enrich", "--list")]


def test_the_command_saves_them_beside_the_file_and_names_the_blocked_commands_once(box, judged):
    path = box.note("rule", "Ask before pushing")
    judged.answer(REPLY)
    assert "`git push` (rule)" in box.cli("enrich").stdout
    assert '"before"' in judged.requests[0].system
    assert (Session(box).run("git push").ids, "git push" in path.read_text()) == (["rule"], False)
    path.write_text(path.read_text() + "Really.")
    assert "git push" not in box.cli("enrich").stdout
    assert len(judged.requests) == 2


def test_the_worker_has_the_hook_name_the_blocked_commands_once(box):
    box.note("rule", "Ask before pushing")
    assert [outcome.failure for outcome in enrich_unattended(Library(str(box.project)), Scripted(REPLY), 5)] == [""]
    session = Session(box)
    assert ["`git push` (rule)" in session.say("hello").message for _ in range(2)] == [True, False]


def test_a_run_of_several_batches_explains_blocks_once(box):
    names = [box.note(f"rule{number}", f"Ask first {number}x").stem for number in range(9)]
    reply = {"cues": {}, "triggers": {name: {"before": ["git push"]} for name in names}}
    list(enrich_unattended(Library(str(box.project)), Scripted(reply), 5))
    message = Session(box).say("hello").message
    assert (message.count("`git push`"), message.count("To stop one")) == (9, 1)


def test_a_note_with_cues_is_offered_once_more_unless_it_has_a_trigger_of_its_own(box, judged):
    path = box.note("rule", "Ask before pushing", cues="[mine]")
    box.note("complete", "Lint first", cues="[mine]", before="git tag")
    before = path.read_bytes()
    assert waiting(box) == ["rule"]
    judged.answer({"cues": {"rule": ["unwanted"]}})
    box.data("enrich")
    assert "(has cues)" in judged.requests[0].user
    assert (waiting(box), box.data("show", "rule")["cues"], path.read_bytes()) == ([], ["mine"], before)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("pinned", True),
        ("avoid", ["origin"]),
        ("before", ["git"]),
        ("files", ["docs/a.md, **"]),
        ("errors", ["error"]),
        ("errors", ["/(a+)+ exceeded/"]),
        ("errors", ["rejected password=hunter22"]),
    ],
)
def test_what_a_model_may_not_set_is_left_out_and_named(box, field, value):
    box.note("rule", "Ask first")
    assert f"rule: left out `{field}" in suggest(box, **{field: value})
    assert box.data("show", "rule")[field] in (False, [], ["docs/a.md"])


def test_a_folder_that_holds_most_of_the_project_is_too_broad(box):
    box.note("rule", "Ask first")
    for number in range(30):
        box.write(box.project / f"shop/{'billing' if number < 5 else 'views'}/{number}.py", "")
    assert "left out `files: shop/**`" in suggest(box, files=["shop/**", "shop/billing/**"])
    assert box.data("show", "rule")["files"] == ["shop/billing/**"]


def test_the_users_own_trigger_is_neither_replaced_nor_narrowed(box):
    box.note("rule", "Ask first", before="make release", avoid="console.log")
    said = suggest(box, before=["git push"], files=["web/app.ts"], errors=["disk quota exceeded"])
    note = box.data("show", "rule")
    assert (note["before"], note["files"], note["errors"]) == (["make release"], [], ["disk quota exceeded"])
    assert "blocked" not in said


def test_a_trigger_that_the_user_removed_stays_removed_when_the_note_changes(box):
    path = box.note("rule", "Ask before pushing")
    suggest(box, before=["git push"])
    box.data("edit", "rule", "--clear", "before")
    path.write_text(path.read_text() + "Really.")
    assert "blocked" not in suggest(box, before=["git push", "git tag"])
    assert box.data("show", "rule")["before"] == []


def test_a_later_answer_replaces_only_the_fields_that_it_gives(box):
    box.note("rule", "Ask first")
    suggest(box, before=["git push"], files=["db/schema.sql"], errors=["disk quota exceeded"])
    suggest(box, before=[f"tool{number} run" for number in range(9)], files=[])
    note = box.data("show", "rule")
    assert (note["before"], note["files"]) == ([f"tool{number} run" for number in range(6)], [])
    assert note["errors"] == ["disk quota exceeded"]


@pytest.mark.parametrize("triggers", [None, [], "git push", {"rule": ["git push"]}, {"rule": {"before": 7}}, {"x": {}}])
def test_malformed_triggers_do_not_cost_the_cues(box, judged, triggers):
    box.note("rule", "Ask first")
    judged.answer({"cues": {"rule": ["quokka"]}, "triggers": triggers})
    box.data("enrich")
    assert (box.found("quokka"), box.data("show", "rule")["before"]) == (["rule"], [])
