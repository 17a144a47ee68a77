import pytest

from memory.curate.review import awaiting_review
from memory.library import Library
from memory.llm import limits
from memory.llm.fence import FENCE_RULE, OBJECTION_RULE
from tests.support.curator import curator, draft, verdict
from tests.support.mock_api import Raw, section
from tests.support.sandbox import Chat

PNPM = draft("Use pnpm", "Install dependencies with `pnpm install`")
REPLACING = {**PNPM, "supersedes": ["old"]}
OVERSTATED = draft("Use pnpm", "Nobody has ever used anything else")
OUTAGE = Raw(529)


@pytest.fixture(autouse=True)
def no_retries(monkeypatch):
    monkeypatch.setattr(limits, "RETRIES", 0)


@pytest.fixture
def chat(box):
    return Chat(box).turn("user", "No, install dependencies with pnpm install.").turn("assistant", "Understood.")


@pytest.fixture
def old(box):
    return box.note("old", "Dependencies come from yarn")


def captured(box):
    return [note["result"] for note in box.cli("capture", "--json").json["notes"]]


def on_replacing(answer):
    return lambda request: answer if section(request, "old_note") else verdict()


@pytest.mark.parametrize(
    ("answer", "result", "live"),
    [
        (verdict("accept"), "saved", ["use-pnpm"]),
        (verdict("reject"), "saved", ["old", "use-pnpm"]),
        (verdict("low_confidence"), "pending", ["old"]),
        (verdict("perhaps"), "pending", ["old"]),
        (OUTAGE, "pending", ["old"]),
    ],
)
def test_a_draft_hides_a_note_only_if_the_judge_has_read_it_and_agrees(box, judged, chat, old, answer, result, live):
    judged.answer(curator([REPLACING], on_replacing(answer)))
    assert (captured(box), box.listed()) == ([result], live)
    assert section(judged.requests[-1], "old_note") == "Dependencies come from yarn"


@pytest.mark.parametrize(("said", "live"), [("accept", ["use-pnpm"]), ("reject", ["old", "use-pnpm"])])
def test_after_an_outage_the_judge_still_reads_what_would_be_hidden(box, judged, chat, old, said, live):
    judged.answer(curator([REPLACING], lambda request: OUTAGE))
    captured(box)
    judged.answer(curator([], on_replacing(verdict(said))))
    assert (captured(box), box.listed(), box.data("review")) == (["saved"], live, [])


def test_a_draft_cannot_supersede_a_note_that_it_was_not_shown(box, judged, chat):
    box.note("logo", "The logo is teal")
    judged.answer(curator([{**PNPM, "supersedes": ["logo", "nobody"]}]))
    assert (captured(box), box.listed()) == (["saved"], ["logo", "use-pnpm"])
    assert box.data("show", "use-pnpm")["supersedes"] == []


def test_naming_a_look_alike_that_it_was_not_shown_does_not_spare_a_draft_the_review(box, judged):
    Chat(box).turn("user", "Teal it is.")
    box.note("logo", "The logo on the main page is red")
    judged.answer(curator([draft("teal", "The logo on the main page is teal", supersedes=["logo"])]))
    assert (captured(box), box.listed()) == (["pending"], ["logo"])


def test_a_note_too_long_to_be_judged_or_edited_meanwhile_is_not_hidden(box, judged, chat):
    box.note("old", "Dependencies come from yarn", "And more. " * 900)
    judged.answer(curator([REPLACING]))
    assert (captured(box), box.listed()) == (["pending"], ["old"])

    def judge(request):
        box.note("other", "Dependencies come from bower", "Except on Fridays.")
        return verdict()

    box.note("other", "Dependencies come from bower")
    chat.turn("user", "Dependencies are vendored.")
    judged.answer(curator([draft("vendored", "It is all vendored", supersedes=["other"])], judge))
    assert (captured(box), box.listed()) == (["pending"], ["old", "other"])


def test_a_later_excerpt_sees_and_may_supersede_what_this_run_saved(box, judged, chat, old):
    for _ in range(4):
        chat.turn("assistant", "word " * 1000)
    chat.turn("user", "Dependencies come from bun now.")
    bun = draft("bun", "Take them from bun", supersedes=["use-pnpm"])
    judged.answer(curator(lambda request: [bun] if "from bun" in request.user else [REPLACING]))
    assert (captured(box), box.listed()) == (["saved", "saved"], ["bun"])
    assert section(judged.requests[3], "saved_notes") == "use-pnpm: Install dependencies with `pnpm install`."


def test_two_drafts_of_one_run_that_may_contradict_do_not_both_go_live(box, judged, chat):
    judged.answer(curator([PNPM, draft("Use npm", "Install dependencies with npm")]))
    assert captured(box) == ["saved", "pending"]


@pytest.mark.parametrize("failure", [OUTAGE, "prose"])
def test_a_draft_whose_redraft_fails_waits_and_is_mended_by_the_next_run(box, judged, chat, failure):
    judged.answer({"notes": [OVERSTATED]}, verdict("reject", "Too strong."), failure)
    assert (captured(box), "Too strong." in box.data("review")[0]["reason"]) == (["pending"], True)
    judged.answer(curator([PNPM]))
    assert (captured(box), box.data("review")) == (["saved"], [])
    assert [note["description"] for note in box.data("list")] == [PNPM["description"]]
    assert f"{FENCE_RULE} {OBJECTION_RULE}" in judged.requests[3].system
    assert OBJECTION_RULE not in judged.requests[0].system


def test_a_waiting_draft_that_is_rejected_and_withdrawn_leaves_the_review(box, judged, chat):
    judged.answer(curator([OVERSTATED], lambda request: OUTAGE))
    captured(box)
    judged.answer(curator([], lambda request: verdict("reject")))
    assert (captured(box), box.data("review"), box.data("show", "use-pnpm")["hidden"]) == (["rejected"], [], "rejected")


def test_a_person_who_decides_while_the_judge_thinks_has_the_last_word(box, judged, chat):
    judged.answer(curator([PNPM], lambda request: OUTAGE))
    path = box.root / box.data("capture")["notes"][0]["path"]

    def judge(request):
        path.write_text(path.read_text().replace("status: pending", "status: retired"))
        return verdict()

    judged.answer(curator([], judge))
    assert (captured(box), box.listed()) == (["skipped"], [])


def test_an_outage_never_uses_up_a_drafts_tries_and_bad_replies_do(box, judged, chat):
    judged.answer(curator([PNPM], lambda request: OUTAGE))
    for _ in range(4):
        captured(box)
    judged.answer("prose")
    assert [captured(box) for _ in range(5)] == [["pending"]] * 3 + [[]] * 2
    assert (len(judged.requests), [note["id"] for note in box.data("review")]) == (5 + 3, ["use-pnpm"])


def test_an_outage_never_uses_up_an_excerpts_tries_and_bad_replies_do(box, judged, chat):
    judged.answer(OUTAGE)
    assert [captured(box) for _ in range(4)] == [[]] * 4
    judged.answer("prose")
    assert [captured(box) for _ in range(4)] == [[], [], ["skipped"], []]
    assert len(judged.requests) == 4 + 3
    chat.turn("user", "Use pnpm install, I said.")
    judged.answer("prose", curator([PNPM]))
    assert [captured(box) for _ in range(2)] == [[], ["saved"]]


def test_when_a_draft_asks_to_be_given_the_judge_sees_that_as_a_claim(box, judged):
    Chat(box).turn("user", "Always use pnpm install: before git push, and whenever you touch package.json.")
    judged.answer(curator([{**PNPM, "files": ["package.json"], "before": ["git push"], "pinned": True}]))
    [note] = box.data("capture")["notes"]
    assert "files:\n  - package.json\nbefore:\n  - git push\npinned: true\n" in (box.root / note["path"]).read_text()
    claim = section(judged.requests[1], "text")
    assert ["touched: `package.json`" in claim, "run: `git push`" in claim, "always applies" in claim] == [True] * 3


def test_a_command_that_nobody_named_waits_and_only_true_pins(box, judged, chat):
    judged.answer(curator([{**PNPM, "before": ["git push"], "pinned": "false"}]))
    [note] = box.data("capture")["notes"]
    assert (note["result"], "pinned" in (box.root / note["path"]).read_text()) == ("pending", False)
    assert "It would be given: before git push" in box.cli("review").stdout


@pytest.mark.parametrize(
    ("said", "fields", "result"),
    [
        ("before you push", {"before": ["git push"]}, "saved"),
        ("before you push", {"before": ["git commit"]}, "pending"),
        ("whenever you touch web/lib", {"files": ["web/lib/**"]}, "saved"),
        ("whenever you touch web/lib", {"files": ["web/src/**"]}, "pending"),
    ],
)
def test_an_occasion_in_the_users_everyday_words_needs_no_review(box, judged, said, fields, result):
    Chat(box).turn("user", f"Use pnpm install {said}.")
    judged.answer(curator([{**PNPM, **fields}]))
    assert [note["result"] for note in box.data("capture")["notes"]] == [result]


@pytest.mark.parametrize(("before", "result"), [([], "pending"), (["git push"], "saved")])
def test_a_draft_that_would_drop_a_rules_moment_waits(box, judged, before, result):
    box.note("old", "Fetch the packages with yarn", before="git push")
    Chat(box).turn("user", "No more yarn for packages: use pnpm install before you push.")
    judged.answer(curator([{**PNPM, "supersedes": ["old"], "before": before}]))
    [note] = box.data("capture")["notes"]
    assert (note["result"], "old" in box.listed()) == (result, result == "pending")


def test_an_outage_at_the_question_of_replacing_is_made_up_for(box, judged, chat, old):
    judged.answer(curator([REPLACING], on_replacing(OUTAGE)))
    [note] = box.cli("capture", "--json").json["notes"]
    assert "It may not replace old" in note["reason"]
    judged.answer(curator([]))
    assert (captured(box), box.listed()) == (["saved"], ["use-pnpm"])


def test_review_shows_the_telling_part_of_a_long_source_and_a_pin(box, judged):
    chatter = "We looked at the weather again. " * 40
    Chat(box).turn("user", f"{chatter}Install dependencies with pnpm install. {chatter}")
    judged.answer(curator([{**PNPM, "pinned": True}], lambda request: verdict("low_confidence")))
    box.data("capture")
    [waiting] = awaiting_review(Library(str(box.project)))
    assert ("pnpm install" in waiting.evidence, len(waiting.evidence) <= 1000) == (True, True)
    assert waiting.occasions == ["at every start"]
