import json
from pathlib import Path

import pytest

from memory.llm import limits
from memory.llm.prompting import FENCE_RULE, OBJECTION_RULE
from tests.support.curator import curator, draft, verdict
from tests.support.mock_api import Raw, section
from tests.support.sandbox import Chat
from tests.support.session import Session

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
def test_a_draft_whose_redraft_fails_waits_and_is_corrected_by_the_next_run(box, judged, chat, failure):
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


def triggers(box, name):
    note = box.data("show", name)
    return {field: note[field] for field in ("before", "files", "avoid", "errors", "pinned") if note[field]}


def test_a_drafts_triggers_work_and_count_as_a_models_but_it_never_pins_or_sets_avoid(box, judged):
    Chat(box).turn("user", "Always use pnpm install, not npm: before you push, in web/lib, on ERR_PNPM_OUTDATED.")
    wanted = {"before": ["git push"], "files": ["web/lib/**"], "errors": ["ERR_PNPM_OUTDATED"]}
    judged.answer(curator([{**PNPM, **wanted, "avoid": ["npm"], "pinned": True}]))
    [note] = box.data("capture")["notes"]
    assert (triggers(box, "use-pnpm"), "git push" in Path(note["path"]).read_text()) == (wanted, False)
    session = Session(box)
    assert "`git push` (use-pnpm)" in session.start().stdout + session.say("hello").stdout
    assert session.run("git push").ids == ["use-pnpm"]


@pytest.mark.parametrize(
    "fields",
    [
        {"before": ["git commit", "terraform"], "files": ["web/src/**", "web/*.vue"], "errors": ["lockfile is stale"]},
        {"before": ["git"], "files": ["**"], "errors": ["error"]},
    ],
    ids=["never named", "too broad"],
)
def test_a_drafts_poor_triggers_are_dropped(box, judged, fields):
    Chat(box).turn("user", "Use pnpm install before git push, in web/lib, or src gives an error.")
    judged.answer(curator([{**PNPM, **fields}], lambda request: verdict("low_confidence")))
    assert (captured(box), triggers(box, "use-pnpm")) == (["pending"], {})


@pytest.mark.parametrize("delay", ["none", "outage", "review"])
@pytest.mark.parametrize("avoid", ["bower install", "/bower i.*/"])
def test_a_draft_keeps_every_trigger_of_the_note_that_it_supersedes(box, judged, delay, avoid):
    box.note("old", "Fetch the packages with yarn", avoid=avoid, errors="yarn.lock is stale", pinned="true")
    box.data(
        "enrich", "--stdin", stdin=json.dumps({"cues": {"old": ["x"]}, "triggers": {"old": {"before": ["yarn add"]}}})
    )
    before = triggers(box, "old")
    Chat(box).turn("user", "No more yarn for packages: use pnpm install before you push anything in web/lib.")
    replacing = {**REPLACING, "before": ["git push"], "files": ["web/lib/**"]}
    if delay != "none":
        judged.answer(curator([replacing], lambda request: OUTAGE))
        assert captured(box) == ["pending"]
    judged.answer(curator([replacing]))
    box.data(*["review", "approve", "use-pnpm"] if delay == "review" else ["capture"])
    assert box.listed() == ["use-pnpm"]
    assert triggers(box, "use-pnpm") == {**before, "before": ["yarn add", "git push"]}


@pytest.mark.parametrize(("old_avoid", "reason"), [("", "Nobody has confirmed"), ("bower", "Unlike old")])
def test_a_pending_draft_with_triggers_in_its_file_waits_for_a_person(box, judged, chat, old, old_avoid, reason):
    judged.answer(curator([REPLACING], lambda request: OUTAGE))
    path = Path(box.data("capture")["notes"][0]["path"])
    path.write_text(path.read_text().replace("status:", "pinned: true\nstatus:"))
    box.note("old", "Dependencies come from yarn", avoid=old_avoid)
    judged.answer(curator([]))
    assert (captured(box), box.listed()) == (["pending"], ["old"])
    assert reason in box.data("review")[0]["reason"]


def test_a_draft_that_differs_from_a_note_only_in_a_sign_is_not_dropped_as_a_duplicate(box, judged, chat):
    box.note("old", "Keep retries < 5", status="retired")
    judged.answer(curator([draft("more", "Keep retries > 5"), draft("again", "keep  `retries` < 5")]))
    assert captured(box) == ["saved", "duplicate"]


def test_an_outage_at_the_question_of_replacing_is_made_up_for(box, judged, chat, old):
    judged.answer(curator([REPLACING], on_replacing(OUTAGE)))
    [note] = box.cli("capture", "--json").json["notes"]
    assert "It may not replace old" in note["reason"]
    judged.answer(curator([]))
    assert (captured(box), box.listed()) == (["saved"], ["use-pnpm"])


def test_review_shows_the_relevant_part_of_a_long_source_and_the_triggers(box, judged):
    chatter = "We looked at the weather again. " * 40
    Chat(box).turn("user", f"{chatter}Install dependencies with pnpm install. {chatter}")
    judged.answer(curator([{**PNPM, "before": ["pnpm install"]}], lambda request: verdict("low_confidence")))
    box.data("capture")
    [waiting] = box.data("review")
    assert ("pnpm install" in waiting["evidence"], len(waiting["evidence"]) <= 1000) == (True, True)
    assert waiting["occasions"] == ["before `pnpm install`"]
    assert "blocked" not in Session(box).start().stdout


def stored(box, text):
    return [path.name for path in box.state.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


@pytest.mark.parametrize("said", ["accept", "reject"])
def test_nothing_of_the_session_is_stored_for_a_draft_that_is_saved_or_rejected(box, judged, said):
    Chat(box).turn("user", "Marlowe says: install dependencies with pnpm install.")
    judged.answer(curator([PNPM], lambda request: verdict(said, "Marlowe said it.")))
    assert (len(captured(box)), stored(box, "Marlowe")) == (1, [])
    assert bool(stored(box, "pnpm")) == (said == "accept")


@pytest.mark.parametrize("ending", ["review approve", "review reject", "forget", "restore", "delete", "judged"])
def test_a_pending_drafts_excerpt_leaves_our_files_however_it_ends(box, judged, ending):
    Chat(box).turn("user", "Marlowe says: install dependencies with pnpm install.")
    answer = OUTAGE if ending == "judged" else verdict("low_confidence", "Only Marlowe said it.")
    judged.answer(curator([PNPM], lambda request: answer))
    [note] = box.data("capture")["notes"]
    assert stored(box, "Marlowe") == ["annotations.db"]
    if ending == "delete":
        Path(note["path"]).unlink()
        box.data("reindex")
    elif ending == "judged":
        judged.answer(curator([]))
        assert captured(box) == ["saved"]
    else:
        box.data(*ending.split(), "use-pnpm")
    assert stored(box, "Marlowe") == []


def test_a_private_key_is_removed_before_a_long_turn_is_cut(box, judged):
    label, lines = "OPENSSH PRIV" + "ATE KEY", [f"{number:03}" + "x" * 61 for number in range(200)]
    Chat(box).turn("user", "\n".join(["Intro. " * 500, f"-----BEGIN {label}-----", *lines, f"-----END {label}-----"]))
    judged.answer(curator([]))
    box.data("capture")
    assert "x" * 61 not in judged.requests[0].user
