import pytest

from memory.llm import limits
from tests.support.curator import curator, draft, verdict
from tests.support.mock_api import Raw, section
from tests.support.sandbox import Chat

PNPM = draft("Use pnpm", "Install dependencies with `pnpm install`")


@pytest.fixture
def chat(box):
    return Chat(box).turn("user", "No, install dependencies with pnpm install.").turn("assistant", "Understood.")


def captured(box):
    return [note["result"] for note in box.data("capture")["notes"]]


def test_an_accepted_draft_goes_live_in_the_private_store_with_its_cues(box, judged, chat):
    judged.answer(curator([{**PNPM, "cues": ["add lodash"]}]))
    assert captured(box) == ["saved"]
    assert [(note["id"], note["scope"]) for note in box.data("list")] == [("use-pnpm", "private")]
    assert box.found("lodash") == ["use-pnpm"]
    assert box.data("enrich", "--list")[0]["text"].startswith("(has cues)")


def test_it_resumes_and_never_saves_a_thing_twice_even_once_forgotten(box, judged, chat):
    judged.answer(curator([PNPM, PNPM]))
    assert captured(box) == ["saved", "duplicate"]
    assert (captured(box), len(judged.requests)) == ([], 2)
    box.data("forget", "use-pnpm")
    chat.turn("user", "Something new.").append(b'{"type": "user", "message": {"content": "Half')
    assert captured(box) == ["duplicate", "duplicate"]
    assert section(judged.requests[-1], "conversation") == "user: Something new."
    chat.append(b' written."}}\n')
    captured(box)
    assert section(judged.requests[-1], "conversation") == "user: Half written."


def test_a_draft_much_like_a_live_note_waits_for_a_person(box, judged, chat):
    box.note("npm", "Install dependencies with `npm install`")
    judged.answer(curator([PNPM]))
    assert captured(box) == ["pending"]
    assert "contradict npm" in box.data("review")[0]["reason"]


def test_a_rejected_draft_is_retried_with_the_reason(box, judged, chat):
    judged.answer({"notes": [draft("Use yarn", "Use yarn")]}, verdict("reject", "It was pnpm."), curator([PNPM]))
    assert (captured(box), box.listed()) == (["saved"], ["use-pnpm"])
    assert section(judged.requests[2], "objection") == "It was pnpm."


def test_after_three_retries_nothing_is_saved(box, judged, chat):
    attempts = iter(range(99))
    judged.answer(curator(lambda request: [draft("x", f"Attempt {next(attempts)}")], lambda request: verdict("reject")))
    assert (captured(box), len(judged.requests), box.data("list", "--all")) == (["rejected"], 8, [])


@pytest.mark.parametrize(("decision", "live", "agreed"), [("approve", ["use-pnpm"], 0), ("reject", ["old"], 1)])
def test_a_doubtful_draft_waits_with_its_evidence_until_a_person_decides(box, judged, chat, decision, live, agreed):
    box.note("old", "Dependencies come from yarn")
    judged.answer(curator([{**PNPM, "supersedes": ["old"]}], lambda request: verdict("low_confidence", "Said once.")))
    assert (captured(box), box.listed()) == (["pending"], ["old"])
    listing = box.cli("review").stdout
    for expected in ("use-pnpm (pending)", "Said once.", "user: No, install", "would supersede: old"):
        assert expected in listing
    box.data("review", decision, "use-pnpm", "--by", "maintainer")
    assert (box.listed(), box.data("review")) == (live, [])
    facts = box.data("report")["facts"]
    assert (facts["reviewed"], facts["agreed"]) == (1, agreed)


def test_an_outage_loses_nothing(box, judged, chat, monkeypatch):
    monkeypatch.setattr(limits, "RETRIES", 0)
    assert box.cli("capture").code == 1
    judged.answer(curator([PNPM], lambda request: Raw(529)))
    assert (box.cli("capture").code, box.data("list", "--all")) == (1, [])
    judged.answer(curator([PNPM]))
    assert (captured(box), box.listed(), box.data("review")) == (["saved"], ["use-pnpm"], [])


def test_no_secret_or_injection_is_sent_or_saved(box, judged):
    box.set("retrieval.judge.enabled", "false")
    box.note("n", "The quokka exporter", "INJECTED TEXT", cues="[x]")
    chat = Chat(box)
    assert chat.say("quokka").ids == ["n"]
    chat.turn("user", "Staging has password=hunter22")
    judged.answer(curator([draft("password: hunter22", "Staging has password=hunter22", cues=["password=hunter22"])]))
    assert captured(box) == ["saved"]
    assert "INJECTED" not in section(judged.requests[0], "conversation")
    stored = [str(path).encode() + path.read_bytes() for path in box.state.rglob("*") if path.is_file()]
    assert not any(b"hunter22" in content for content in stored + [each.user.encode() for each in judged.requests])


def test_a_long_conversation_is_taken_whole_in_parts(box, judged):
    chat = Chat(box)
    for number in range(30):
        chat.turn("user", f"question {number}.").turn("assistant", "word " * 400)
    judged.answer(curator([]))
    assert captured(box) == []
    parts = [section(request, "conversation") for request in judged.requests]
    assert len(parts) == 4
    assert [sum(f"question {number}." in part for part in parts) for number in range(30)] == [1] * 30
