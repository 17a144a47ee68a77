import json
import re
import shutil
from pathlib import Path

import pytest

from memory.curate.enrich import MAX_CUES, enrich_unattended
from memory.library import Library
from memory.llm.model import ModelError
from tests.support.curator import cues
from tests.support.mock_api import Raw, Scripted


def waiting(box):
    return [note["id"] for note in box.data("enrich", "--list")]


def test_cues_go_in_our_files_and_beside_the_others_and_follow_changes(box, judged):
    ours, theirs = box.note("ours", "One fact"), box.note("theirs", "password=hunter22", folder=box.auto)
    box.note("authored", "A third", cues="[mine]", before="git push")
    before = theirs.read_bytes()
    judged.answer(cues)
    run = box.cli("enrich")
    assert run.stderr.startswith("memory: about to make 1 call, for 2 notes")
    assert (box.found("cueforours"), box.found("cuefortheirs"), waiting(box)) == (["ours"], ["theirs"], [])
    assert ("cueforours" in ours.read_text(), theirs.read_bytes()) == (True, before)
    assert "hunter22" not in judged.requests[0].user
    for path in (ours, theirs, box.store / "authored.md"):
        path.write_text(path.read_text() + "More.")
    assert waiting(box) == ["ours", "theirs"]


def test_it_resumes_after_a_failure_and_a_bad_reply_costs_one_batch(box, judged):
    box.fillers(30)
    judged.answer("prose", cues, Raw(401))
    run = box.cli("enrich", "--json")
    assert (run.code, len(run.json["enriched"]), run.json["remaining"], len(judged.requests)) == (1, 8, 22, 3)
    judged.answer(cues)
    assert box.cli("enrich", "--max-calls", "1", "--json").json["remaining"] == 14
    assert box.data("enrich")["usage"]["calls"] == 2
    assert box.data("enrich")["usage"]["calls"] == 0


def test_cues_on_stdin_need_no_key_and_never_replace_the_authors(box):
    box.note("a", "A fact", cues="[mine]")
    run = box.cli("enrich", "--stdin", stdin='[["a", ["quokka\\n---\\nstatus: retired"]], ["nobody", ["x"]]]')
    assert (run.code, "nobody" in run.stderr) == (1, True)
    assert box.found("quokka") == ["a"]
    assert box.data("show", "a")["cues"] == ["mine", "quokka --- status: retired"]


@pytest.mark.parametrize("stdin", ["", "[1]", '{"a": 3}', '{"a": []}'])
def test_bad_cues_change_nothing(box, stdin):
    box.note("a", "A fact")
    assert (box.cli("enrich", "--stdin", stdin=stdin).code, waiting(box)) == (1, ["a"])


def give(box, **by_id):
    box.data("enrich", "--stdin", stdin=json.dumps(by_id))
    return box.data("show", next(iter(by_id)))["cues"]


def reword(path):
    path.write_text(path.read_text() + "More.")


def unattended(box, *answers):
    model = Scripted(*answers)
    list(enrich_unattended(Library(str(box.project)), model, 25))
    return [re.findall(r"^id: (\S+)", request.user, re.M) for request in model.requests]


@pytest.mark.parametrize("store", ["store", "auto"])
def test_cues_join_the_earlier_ones_until_the_note_is_reworded(box, store):
    path = box.note("a", "A fact", folder=getattr(box, store))
    give(box, a=["first"])
    assert give(box, a=["second", "first", "second"]) == ["first", "second"]
    reword(path)
    assert give(box, a=["third"]) == ["third"]


def test_a_cue_that_the_user_added_or_edited_outlasts_the_models_even_with_no_state(box):
    path = box.note("a", "A fact")
    give(box, a=["first", "second"])
    path.write_text(path.read_text().replace("- second", "- second, corrected\n  - mine"))
    assert give(box, a=["mine", "third"]) == ["first", "second, corrected", "mine", "third"]
    shutil.rmtree(box.state)
    reword(path)
    assert give(box, a=["fourth"]) == ["second, corrected", "mine", "fourth"]


def test_cues_whose_writer_is_not_recorded_stay(box):
    box.note("a", "A fact", cues="[unknown]", cues_for="0123abcd")
    assert waiting(box) == ["a"]
    assert (give(box, a=["new"]), waiting(box)) == (["unknown", "new"], [])


def test_an_authors_file_is_not_touched_and_no_cue_is_doubled(box):
    path = box.note("a", "A fact", cues="[mine]")
    before = path.read_bytes()
    assert (give(box, a=["mine", "new"]), path.read_bytes()) == (["mine", "new"], before)


def test_a_cue_has_no_secret_and_past_the_limit_none_is_taken(box):
    box.note("a", "A fact")
    box.note("b", "A fact", folder=box.auto)
    for name in "ab":
        kept = give(box, **{name: ["password=hunter22", *(f"cue {number}" for number in range(MAX_CUES - 1))]})
        assert (len(kept), kept[0]) == (MAX_CUES, "password=[redacted]")
        run = box.cli("enrich", "--stdin", stdin=json.dumps({name: ["one more"]}))
        assert (run.code, "limit of 50" in run.stderr, box.data("show", name)["cues"]) == (1, True, kept)


def test_what_the_user_writes_while_the_model_thinks_wins_and_the_rest_are_saved(box, judged):
    box.note("a", "A fact")
    box.note("b", "Another")
    judged.answer(lambda request: box.note("a", "A fact", cues="[mine]") and cues(request))
    run = box.cli("enrich", "--json")
    assert (run.json["enriched"], "changed in the meantime" in run.json["failed"]["a"]) == (["b"], True)
    assert box.data("show", "a")["cues"] == ["mine"]


def test_unattended_work_leaves_the_repository_alone(box):
    ours, private = box.note("ours", "A fact"), Path(box.data("add", "Another", "--name", "private")["path"])
    before = ours.read_bytes()
    assert (unattended(box, cues), unattended(box, cues)) == ([["ours", "private"]], [])
    assert (box.found("cueforours"), ours.read_bytes(), "cueforprivate" in private.read_text()) == (
        ["ours"],
        before,
        True,
    )
    assert give(box, ours=["asked for"]) == ["asked for", "cueforours"]
    assert give(box, ours=["cueforours"]) == ["asked for", "cueforours"]
    unattended(box, cues)
    reword(ours)
    unattended(box, {"cues": {"ours": ["stale"]}})
    reword(ours)
    assert give(box, ours=["fresh"]) == ["fresh"]


def test_a_note_whose_replies_fail_is_tried_once_more_alone_and_again_when_it_changes(box):
    def answer(request):
        return "prose" if "poison" in request.user else cues(request)

    bad = box.note("bad", "The poison")
    box.note("good", "A fact")
    with pytest.raises(ModelError):
        unattended(box, ModelError("HTTP 529", "overloaded"))
    assert [unattended(box, answer) for _ in range(3)] == [[["bad", "good"]], [["bad"], ["good"]], []]
    assert waiting(box) == ["bad"]
    reword(bad)
    assert unattended(box, answer) == [["bad"]]


def test_one_notes_bad_cues_cost_the_next_nothing(box):
    box.note("a", "A fact")
    box.note("b", "Another fact")
    run = box.cli("enrich", "--stdin", "--json", stdin=json.dumps({"a": [], "b": ["numbat"]}))
    assert (list(run.json["failed"]), box.found("numbat")) == (["a"], ["b"])


def test_cues_beside_a_file_that_it_does_not_take_over_stay(box):
    box.note("a", "A fact")
    library = Library(str(box.project))
    note = library.find("a")
    library.annotate(note, cues=["numbat", "wombat"], cues_for=note.digest)
    box.data("enrich", "--stdin", stdin=json.dumps({"a": ["numbat"]}))
    assert box.data("show", "a")["cues"] == ["numbat", "wombat"]
