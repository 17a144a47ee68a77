import json
import os
from pathlib import Path

import pytest

from memory.llm import limits
from memory.llm.prompting import FENCE_RULE, OBJECTION_RULE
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
    ],
)
def test_a_draft_hides_a_note_only_if_the_judge_has_read_it_and_agrees(box, judged, chat, old, answer, result, live):
    judged.answer(curator([REPLACING], on_replacing(answer)))
    assert (captured(box), box.listed()) == ([result], live)
    assert section(judged.requests[-1], "old_note") == "Dependencies come from yarn"


@pytest.mark.parametrize(("said", "live"), [("accept", ["use-pnpm"]), ("reject", ["old", "use-pnpm"])])
def test_after_an_outage_the_judge_still_reads_what_would_be_hidden(box, judged, chat, old, said, live):
    judged.answer(curator([REPLACING], on_replacing(OUTAGE)))
    assert (captured(box), box.listed()) == ([], ["old"])
    judged.answer(curator([REPLACING], on_replacing(verdict(said))))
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
def test_a_draft_whose_redraft_fails_is_taken_by_the_next_run(box, judged, chat, failure):
    judged.answer({"notes": [OVERSTATED]}, verdict("reject", "Too strong."), failure)
    assert captured(box) == []
    judged.answer(curator([PNPM]))
    assert (captured(box), box.data("review")) == (["saved"], [])
    assert [note["description"] for note in box.data("list")] == [PNPM["description"]]
    assert f"{FENCE_RULE} {OBJECTION_RULE}" in judged.requests[2].system
    assert OBJECTION_RULE not in judged.requests[0].system


def test_a_draft_whose_verdict_cannot_be_read_waits_for_a_person(box, judged, chat):
    judged.answer(curator([PNPM], lambda request: "prose"))
    assert [captured(box) for _ in range(2)] == [["pending"], []]
    assert (len(judged.requests), [note["id"] for note in box.data("review")]) == (2, ["use-pnpm"])


def test_an_unfinished_session_is_captured_although_a_newer_one_has_come(box, judged, chat):
    judged.answer(OUTAGE)
    captured(box)
    os.utime(chat.transcript, (0, 0))
    Chat(box).turn("user", "Hello.")
    judged.answer(curator(lambda request: [PNPM] if "pnpm" in request.user else []))
    assert captured(box) == ["saved"]


def test_an_outage_never_uses_up_an_excerpts_tries_and_bad_replies_do(box, judged, chat):
    judged.answer(OUTAGE)
    assert [captured(box) for _ in range(4)] == [[]] * 4
    judged.answer("prose")
    assert [captured(box) for _ in range(4)] == [[], [], ["skipped"], []]
    assert len(judged.requests) == 4 + 3
    chat.turn("user", "Use pnpm install, I said.")
    judged.answer("prose", curator([PNPM]))
    assert [captured(box) for _ in range(2)] == [[], ["saved"]]


def triggers(box, name):
    note = box.data("show", name)
    return {field: note[field] for field in ("before", "files", "avoid", "errors", "pinned") if note[field]}


def test_a_draft_sets_no_trigger_and_is_offered_to_enrich(box, judged, chat):
    judged.answer(curator([{**PNPM, "before": ["pnpm install"], "avoid": ["npm"], "pinned": True}]))
    assert (captured(box), triggers(box, "use-pnpm")) == (["saved"], {})
    assert [note["id"] for note in box.data("enrich", "--list")] == ["use-pnpm"]


@pytest.mark.parametrize("said", ["accept", "low_confidence"])
@pytest.mark.parametrize("avoid", ["bower install", "/bower i.*/"])
def test_a_draft_keeps_every_trigger_of_the_note_that_it_supersedes(box, judged, said, avoid):
    box.note("old", "Fetch the packages with yarn", avoid=avoid, errors="yarn.lock is stale", pinned="true")
    box.data(
        "enrich", "--stdin", stdin=json.dumps({"cues": {"old": ["x"]}, "triggers": {"old": {"before": ["yarn add"]}}})
    )
    before = triggers(box, "old")
    Chat(box).turn("user", "No more yarn for packages: use pnpm install before you push anything in web/lib.")
    judged.answer(curator([REPLACING], lambda request: verdict(said)))
    if captured(box) == ["pending"]:
        assert box.data("review")[0]["occasions"][0] == "before `yarn add`"
        box.data("review", "approve", "use-pnpm")
    assert box.listed() == ["use-pnpm"]
    assert triggers(box, "use-pnpm") == before


def test_a_draft_that_differs_from_a_note_only_in_a_sign_is_not_dropped_as_a_duplicate(box, judged, chat):
    box.note("old", "Keep retries < 5", status="retired")
    judged.answer(curator([draft("more", "Keep retries > 5"), draft("again", "keep  `retries` < 5")]))
    assert captured(box) == ["saved", "duplicate"]


def test_review_shows_the_relevant_part_of_a_long_source(box, judged):
    chatter = "We looked at the weather again. " * 40
    Chat(box).turn("user", f"{chatter}Install dependencies with pnpm install. {chatter}")
    judged.answer(curator([PNPM], lambda request: verdict("low_confidence")))
    box.data("capture")
    [waiting] = box.data("review")
    assert ("pnpm install" in waiting["evidence"], len(waiting["evidence"]) <= 1000) == (True, True)


def stored(box, text):
    return [path.name for path in box.state.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


@pytest.mark.parametrize("said", ["accept", "reject"])
def test_nothing_of_the_session_is_stored_for_a_draft_that_is_saved_or_rejected(box, judged, said):
    Chat(box).turn("user", "Marlowe says: install dependencies with pnpm install.")
    judged.answer(curator([PNPM], lambda request: verdict(said, "Marlowe said it.")))
    assert (len(captured(box)), stored(box, "Marlowe")) == (1, [])
    assert bool(stored(box, "pnpm")) == (said == "accept")


@pytest.mark.parametrize("ending", ["review approve", "review reject", "forget", "restore", "delete"])
def test_a_pending_drafts_excerpt_leaves_our_files_however_it_ends(box, judged, ending):
    Chat(box).turn("user", "Marlowe says: install dependencies with pnpm install.")
    judged.answer(curator([PNPM], lambda request: verdict("low_confidence", "Only Marlowe said it.")))
    [note] = box.data("capture")["notes"]
    assert stored(box, "Marlowe") == ["annotations.db"]
    if ending == "delete":
        Path(note["path"]).unlink()
        box.data("reindex")
    else:
        box.data(*ending.split(), "use-pnpm")
    assert stored(box, "Marlowe") == []


def test_a_private_key_is_removed_before_a_long_turn_is_cut(box, judged):
    label, lines = "OPENSSH PRIV" + "ATE KEY", [f"{number:03}" + "x" * 61 for number in range(200)]
    Chat(box).turn("user", "\n".join(["Intro. " * 500, f"-----BEGIN {label}-----", *lines, f"-----END {label}-----"]))
    judged.answer(curator([]))
    box.data("capture")
    assert "x" * 61 not in judged.requests[0].user
