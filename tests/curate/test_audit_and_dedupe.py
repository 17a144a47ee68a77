import pytest

from tests.support.curator import prefers, scores
from tests.support.mock_api import Raw, section

FACT = "Deploys go out from the main branch on Tuesdays"


def grader(panel_score):
    def answer(request):
        is_panel = bool(section(request, "text"))
        return scores(request, 5 if "durable fact" in request.user else panel_score if is_panel else 1)

    return answer


@pytest.fixture
def good_and_junk(box):
    box.note("good", "A durable fact about deploys")
    box.note("junk", "Worked on things today", folder=box.auto)


def test_audit_with_no_model_reports_what_plain_code_finds(box):
    box.note("fine", FACT)
    box.note("leaky", f"{FACT} password=hunter22", files="gone.py")
    box.write(box.store / "bare.md", "ok")
    run = box.cli("audit", "--apply", "--json")
    assert (run.code, "MEMORY_RECALL_API_KEY" in run.stderr, len(box.listed())) == (0, True, 3)
    assert {note["id"]: len(note["flaws"]) for note in run.json["notes"]} == {"fine": 0, "leaky": 2, "bare": 2}


def test_audit_retires_only_with_the_panels_agreement_and_apply(box, judged, good_and_junk):
    judged.answer(grader(4))
    assert [note["retire"] for note in box.data("audit", "--apply")["notes"]] == [False, False]
    assert len(judged.requests) == 2 + 3
    judged.answer(grader(1))
    assert "would retire 1" in box.cli("audit").stdout
    assert box.listed() == ["good", "junk"]
    box.data("audit", "--apply")
    assert box.listed() == ["good"]
    box.data("review", "approve", "junk", "--by", "maintainer")
    box.data("audit", "--apply")
    assert box.listed() == ["good", "junk"]


@pytest.mark.parametrize("failing", ["response", "text"])
def test_a_failed_score_or_panel_retires_nothing(box, judged, good_and_junk, failing):
    judged.answer(lambda request: Raw(400) if "things" in section(request, failing) else grader(1)(request))
    run = box.cli("audit", "--apply", "--json")
    assert (run.code, run.json["notes"][0]["score"], box.listed()) == (1, 100, ["good", "junk"])


def test_the_rubric_and_the_panel_can_be_changed(box, judged, good_and_junk):
    box.write(box.state / "audit-rubric.json", box.cli("audit", "--show-rubric").stdout.replace("actionable", "witty"))
    box.set("curation.panel", "one,two")
    judged.answer(grader(1))
    box.data("audit", "junk")
    assert all("witty" in request.system for request in judged.requests)
    assert sorted(request.body["model"] for request in judged.requests[1:]) == ["one", "two"]


def deduper(relation):
    return lambda request: {"relation": relation} if section(request, "note_1") else prefers("best")(request)


@pytest.fixture
def twins(box):
    box.note("a", FACT)
    box.note("b", f"{FACT}, best before noon")
    box.note("unrelated", "The logo on the main page is teal")


def test_dedupe_with_no_model_lists_the_groups_and_changes_nothing(box, twins):
    [group] = box.data("dedupe", "--apply")["groups"]
    assert (group["ids"], group["retire"], len(box.listed())) == (["a", "b"], [], 3)


def test_the_best_is_kept_but_only_with_apply(box, judged, twins):
    box.note("c", f"{FACT} only", folder=box.auto)
    judged.answer(deduper("same"))
    assert sorted(box.data("dedupe")["groups"][0]["retire"]) == ["a", "c"]
    assert (len(box.listed()), len(judged.requests)) == (4, 1 + 6)
    box.data("dedupe", "--apply")
    assert box.listed() == ["b", "unrelated"]
    assert box.data("show", "c")["hidden"] == "replaced by b"


@pytest.mark.parametrize(
    "answers",
    [
        [deduper("distinct")],
        [{"relation": "same"}, {"winner": "A", "confidence": 1}],
        [{"relation": "same"}, Raw(400)],
        ["prose"],
    ],
    ids=["distinct", "tie", "failed match", "unreadable"],
)
def test_both_are_kept(box, judged, twins, answers):
    judged.answer(*answers)
    box.cli("dedupe", "--apply")
    assert (len(box.listed()), box.data("review")) == (3, [])


def test_a_conflict_goes_to_review_and_ends_when_one_side_is_rejected(box, judged, twins):
    judged.answer(deduper("conflict"))
    box.data("dedupe")
    assert box.data("review") == []
    box.data("dedupe", "--apply")
    waiting = box.data("review")
    assert [(note["id"], note["kind"]) for note in waiting] == [("a", "conflict"), ("b", "conflict")]
    assert "before noon" in waiting[0]["evidence"]
    box.data("review", "reject", "a", "--by", "maintainer")
    assert (box.listed(), box.data("review")) == (["b", "unrelated"], [])


def test_audit_blames_a_secret_in_a_log_on_its_entry_alone(box):
    box.write(box.store / "LESSONS.md", "## Staging\n\nLog in with password=hunter22\n\n## Logo\n\nIt is teal now.\n")
    notes = box.data("audit", "--no-model")["notes"]
    assert [note["id"] for note in notes if "secret" in str(note["flaws"])] == ["LESSONS#staging"]
    assert len(notes) == 2


def test_review_removes_a_secret_before_it_cuts_the_evidence(box, judged):
    label, lines = "OPENSSH PRIV" + "ATE KEY", "\n".join(["x" * 64] * 40)
    box.note("a", FACT, f"{FACT}.")
    box.note("b", FACT, f"{FACT}\n-----BEGIN {label}-----\n{lines}\n-----END {label}-----")
    judged.answer({"relation": "conflict", "reasoning": "One has password=hunter22"})
    box.data("dedupe", "--apply")
    waiting = box.data("review")[0]
    assert ("xxxx" in waiting["evidence"], FACT in waiting["evidence"]) == (False, True)
    assert b"hunter22" not in (box.state / "annotations.db").read_bytes()
