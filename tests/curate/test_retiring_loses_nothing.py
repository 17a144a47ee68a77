import json

import pytest

from memory.curate import audit
from memory.errors import UserError
from memory.library import Library
from tests.support.curator import prefers, scores
from tests.support.mock_api import Scripted, section

FACT = "Deploys go out from the main branch on Tuesdays"
BEST = f"{FACT}, best before noon"


def same(meanwhile=lambda: None, judge=None):
    def answer(request):
        meanwhile()
        return {"relation": "same"} if section(request, "note_1") else (judge or prefers("best"))(request)

    return answer


def scoring_everything_low():
    model = Scripted(lambda request: scores(request, 1))
    return model, audit.one_model_panel(model)


def note_of(box, name):
    return Library(str(box.project)).find(name)


@pytest.mark.parametrize("store", ["store", "auto"])
@pytest.mark.parametrize("change", ["edit", "delete"])
def test_audit_leaves_a_note_that_changed_meanwhile_and_goes_on(box, judged, store, change):
    path = box.note("a", "Did things today", folder=getattr(box, store))
    box.note("b", "Did more today", folder=getattr(box, store))

    def answer(request):
        path.write_text(FACT) if change == "edit" else path.unlink(missing_ok=True)
        return scores(request, 1)

    judged.answer(answer)
    run = box.cli("audit", "--apply", "--json")
    assert [(note["retire"], len(note["errors"])) for note in run.json["notes"]] == [(False, 1), (True, 0)]
    assert (run.code, box.listed()) == (1, ["a"] if change == "edit" else [])


def test_audit_leaves_a_note_that_was_approved_meanwhile_or_that_hides_another(box):
    box.note("approved", "Did things today")
    box.note("newer", "Did more today", supersedes="obsolete")
    box.note("obsolete", "Ship by hand")
    library = Library(str(box.project))
    results = audit.audit(library, library.live(), audit.GOOD_NOTE, *scoring_everything_low())
    assert [result.retire for result in results] == [True, False]
    box.data("review", "approve", "approved", "--by", "maintainer")
    audit.retire(library, library.live(), results)
    assert box.listed() == ["approved", "newer"]


@pytest.mark.parametrize("edited", ["loser", "winner"])
def test_dedupe_leaves_a_group_that_changed_meanwhile_and_goes_on(box, judged, edited):
    box.note("loser", FACT)
    box.note("winner", BEST)
    box.note("x", "The logo on the front page is teal")
    box.note("y", "The logo on the front page is teal, at best")
    judged.answer(same(lambda: box.note(edited, "Deploys are frozen")))
    run = box.cli("dedupe", "--apply", "--json")
    assert [group["retire"] for group in run.json["groups"]] == [[], ["x"]]
    assert run.json["groups"][0]["error"].startswith(f"{edited}: it was changed in the meantime")
    assert (run.code, box.listed()) == (1, ["loser", "winner", "y"])


def test_dedupe_keeps_the_loser_if_the_winner_was_forgotten_meanwhile(box, judged):
    def forget_the_winner():
        library = Library(str(box.project))
        library.annotate(library.find("winner"), status="retired")

    box.note("loser", FACT, folder=box.auto)
    box.note("winner", BEST, folder=box.auto)
    judged.answer(same(forget_the_winner))
    assert (box.cli("dedupe", "--apply").code, box.listed()) == (1, ["loser"])


@pytest.mark.parametrize(
    ("beats", "live"),
    [(["ab", "ad", "bc"], ["a", "c"]), (["ab", "bc", "ca", "ad", "bd", "cd"], ["a", "b", "c"])],
    ids=["lost only to a loser", "three winners that beat each other"],
)
def test_only_a_note_that_lost_to_a_winner_and_is_none_itself_goes(box, judged, beats, live):
    def judge(request):
        pair = "".join(section(request, side)[-1] for side in ("response_a", "response_b"))
        return {"winner": "A" if pair in beats else "B" if pair[::-1] in beats else "TIE", "confidence": 1}

    for name in "abcd":
        box.note(name, f"{FACT} {name}")
    judged.answer(same(judge=judge))
    assert sorted(box.data("dedupe", "--apply")["groups"][0]["retire"]) == sorted(set("abcd") - set(live))
    assert box.listed() == live


@pytest.mark.parametrize(("loser", "winner"), [("store", "store"), ("auto", "auto"), ("auto", "store")])
def test_what_a_retired_duplicate_superseded_stays_as_it_was(box, judged, loser, winner):
    box.note("obsolete", "Ship by hand")
    box.note("wanted", "Tag each release")
    box.note("loser", FACT, folder=getattr(box, loser), supersedes="obsolete, wanted", status="archived")
    box.note("winner", BEST, folder=getattr(box, winner))
    box.data("restore", "loser")
    box.data("restore", "wanted")
    judged.answer(same())
    box.data("dedupe", "--apply")
    assert box.listed() == ["wanted", "winner"]


def test_the_winner_is_found_wherever_its_duplicates_were(box, judged):
    box.note("one", FACT, cues="[ship it]", tags="ops")
    box.note("two", f"{FACT} only", cues="[roll out]")
    box.note("winner", BEST)
    box.data("feedback", "one", "--missed", "--prompt", "the numbat report is empty")
    box.data("feedback", "two", "--wrong", "--prompt", "the wombat report is empty")
    judged.answer(same())
    box.data("dedupe", "--apply")
    note = note_of(box, "winner")
    assert (sorted(note.cues), note.tags) == (["roll out", "ship it"], ("ops",))
    assert (box.listed(), note_of(box, "one").status) == (["winner"], "superseded")
    library = Library(str(box.project))
    assert [said["prompt"] for said in library.annotation(library.find("winner"))["feedback"]] == [
        "the numbat report is empty"
    ]


def test_cues_from_another_store_stay_out_of_the_winners_file_and_outlast_a_models(box, judged):
    box.note("loser", FACT, folder=box.auto, cues="[private words]")
    box.data("enrich", "--stdin", stdin=json.dumps({"loser": ["learnt"]}))
    path = box.note("winner", BEST)
    before = path.read_bytes()
    judged.answer(same())
    box.data("dedupe", "--apply")
    assert (box.found("private words"), path.read_bytes()) == (["winner"], before)
    box.data("enrich", "--stdin", stdin=json.dumps({"winner": ["new", "learnt"]}))
    box.write(path, path.read_text() + "More.")
    box.data("enrich", "--stdin", stdin=json.dumps({"winner": ["newer"]}))
    assert box.data("show", "winner")["cues"] == ["newer", "private words", "learnt"]


@pytest.mark.parametrize(
    ("stores", "losers", "winners", "why"),
    [
        ("auto store", {"avoid": "friday"}, {}, "triggers differ"),
        ("store store", {"avoid": "friday"}, {"avoid": "friday", "files": "a.py"}, "triggers differ"),
        ("store store", {"before": "git push"}, {"before": "make"}, "triggers differ"),
        ("store auto", {"pinned": "true"}, {}, "triggers differ"),
        ("store store", {}, {"expires": "2999-01-01"}, "expires"),
        ("auto auto", {"files": "a.py, b.py", "pinned": "true"}, {"files": "b.py, a.py", "pinned": "true"}, ""),
        ("store store", {}, {"before": "git push"}, ""),
        ("store store", {"expires": "2999-01-01"}, {"expires": "2999-01-01"}, ""),
    ],
)
def test_a_duplicate_stays_if_the_winner_cannot_stand_in_for_it(box, judged, stores, losers, winners, why):
    first, second = (getattr(box, store) for store in stores.split())
    box.note("loser", FACT, folder=first, **losers)
    box.note("winner", BEST, folder=second, **winners)
    judged.answer(same())
    printed = box.cli("dedupe", "--apply").stdout
    assert ("loser" in box.listed(), "loser stays" in printed, why in printed) == (bool(why), bool(why), True)


def test_an_identical_copy_does_not_take_a_replaced_duplicates_place(box, judged):
    for name in ("loser", "its-copy"):
        box.note(name, FACT, folder=box.auto, title="Deploys")
    box.note("winner", BEST)
    judged.answer(same())
    box.data("dedupe", "--apply")
    assert box.listed() == ["winner"]


def test_a_restored_duplicate_can_be_replaced_again(box, judged):
    box.note("loser", FACT, folder=box.auto)
    box.note("winner", BEST)
    library = Library(str(box.project))
    library.annotate(library.find("loser"), waived=[["replaced", "winner"]])
    judged.answer(same())
    box.data("dedupe", "--apply")
    assert box.listed() == ["winner"]


def test_one_failed_match_retires_nobody_and_a_judges_summary_is_no_failure(box, judged):
    def judge(request):
        is_spoilt = "spoilt" in request.user and "best" not in request.user
        return "No idea." if is_spoilt else {**prefers("best")(request), "summary": "One says when."}

    box.note("loser", FACT)
    box.note("winner", BEST)
    third = box.note("third", f"{FACT} spoilt")
    judged.answer(same(judge=judge))
    assert (box.cli("dedupe", "--apply").code, len(box.listed())) == (1, 3)
    third.unlink()
    assert (box.cli("dedupe", "--apply").code, box.listed()) == (0, ["winner"])


def test_dedupe_announces_its_most_calls_and_takes_five_notes_at_once(box, judged):
    for number in range(6):
        box.note(f"n{number}", f"{FACT} {number}x")
    judged.answer(same())
    run = box.cli("dedupe", "--json")
    assert ([len(group["ids"]) for group in run.json["groups"]], len(judged.requests)) == ([5], 21)
    assert "21 " in run.stderr.splitlines()[0]


@pytest.mark.parametrize(("first", "panel", "is_retired"), [(39, 39, True), (40, 39, False), (39, 40, False)])
def test_audit_retires_below_forty_on_both_counts_and_goes_on_after_a_failure(box, first, panel, is_retired):
    box.note("a", "This one spoils the reply")
    box.note("b", "Did things today")
    model = Scripted(lambda request: "No idea." if "spoils" in request.user else scores(request, first))
    judges = audit.one_model_panel(Scripted(lambda request: scores(request, panel)))
    library, rubric = Library(str(box.project)), audit.GOOD_NOTE.on_scale("0-100")
    results = audit.audit(library, library.live(), rubric, model, judges)
    assert [(len(result.errors), result.retire) for result in results] == [(1, False), (0, is_retired)]


@pytest.mark.parametrize("error", [UserError("changed"), PermissionError("read-only")])
def test_a_duplicate_stays_if_the_winner_cannot_be_written(box, judged, monkeypatch, error):
    def refuse(*_):
        raise error

    box.note("loser", FACT, tags="ops")
    box.note("winner", BEST)
    judged.answer(same())
    monkeypatch.setattr(Library, "edit", refuse)
    [group] = box.cli("dedupe", "--apply", "--json").json["groups"]
    assert (group["error"], group["retire"], box.listed()) == (str(error), [], ["loser", "winner"])


def give_model_triggers(box, name, **triggers):
    box.data("enrich", "--stdin", stdin=json.dumps({"cues": {name: ["a cue"]}, "triggers": {name: triggers}}))


@pytest.mark.parametrize("why", ["approved", "too long", "triggers differ"])
def test_dedupe_undoes_no_decision_and_hides_nothing_that_the_model_did_not_read(box, judged, why):
    box.note("loser", FACT, f"{FACT}. " * (200 if why == "too long" else 1), before="git push")
    box.note("winner", BEST, f"{BEST}.", before="git push")
    if why == "approved":
        box.data("review", "approve", "loser", "--by", "maintainer")
    if why == "triggers differ":
        box.data("edit", "winner", "--clear", "before")
    judged.answer(same())
    [group] = box.data("dedupe", "--apply")["groups"]
    assert (why in group["kept"]["loser"], box.listed()) == (True, ["loser", "winner"])


def test_audit_spares_a_note_with_a_persons_trigger_and_one_that_it_did_not_read_in_full(box, judged):
    for field in ("before", "files", "avoid", "errors"):
        box.note(field, f"Did {field} things", **{field: "make release"})
    box.note("pinned", "Did pinned things", pinned="true")
    box.note("long", "Did long things", "And more. " * 900)
    box.note("by-model", "Did other things")
    give_model_triggers(box, "by-model", before=["git push"])
    judged.answer(lambda request: scores(request, 1))
    assert [note["id"] for note in box.data("audit", "--apply")["notes"] if note["retire"]] == ["by-model"]
