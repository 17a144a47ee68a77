import re

import pytest

from tests.support.mock_api import section
from tests.support.session import Session

PADDING = "Ordinary remarks about the weather fill this line.\n" * 60


@pytest.fixture
def asked(box, judged):
    def ask(prompt, session=None):
        judged.answer({"keep": []})
        (session or Session(box)).say(prompt)
        return judged.requests[-1]

    return ask


def test_a_candidate_shows_its_description_and_the_passage_that_matched(box, asked):
    box.note("ops", "Use when running servers", f"{PADDING}Drain the wombat queue before a restart.\n{PADDING}")
    line = section(asked("is the wombat queue safe"), "notes")
    assert re.match(r"\[0\] ops: (\(.*?\) )?Use when running servers Text: Ordinary remarks", line)
    assert "Drain the wombat queue before a restart." in line


def test_a_long_description_leaves_room_for_what_it_does_not_say(box, asked):
    body = f"The wombat queue is large.\n{PADDING}Kiwi jobs go last.\n{PADDING}"
    box.note("ops", "Use for the wombat queue, " + "or for other things, " * 60, body)
    assert "Kiwi jobs go last." in section(asked("wombat queue kiwi"), "notes")


def test_nothing_is_said_twice_and_a_secret_in_the_body_stays_here(box, asked):
    box.note("short", "The wombat queue is slow", "The wombat queue is slow.")
    box.note("keyed", "How to log in", "The wombat queue takes password=" + "hunter22")
    notes = section(asked("wombat queue"), "notes")
    assert (notes.count("is slow"), "The wombat queue takes" in notes, "hunter22" in notes) == (1, True, False)


def test_a_note_shows_its_date_and_no_title_that_repeats_its_name(box, asked):
    box.write(box.store / "wombat-queue.md", "---\ndate: 2026-02-11\n---\n# Wombat queue\n\nDrain it first.\n")
    request = asked("is the wombat queue safe")
    assert section(request, "notes") == "[0] wombat-queue: (2026-02-11) Drain it first."
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", section(request, "today"))


def test_short_notes_leave_their_room_to_longer_ones(box, asked):
    box.fillers(13)
    medium = " ".join(f"Step {number} is easy." for number in range(80))
    box.note("medium", "How to drain the wombat queue", medium)
    box.note("long", "All about the wombat queue", PADDING * 3)
    assert medium in section(asked("wombat queue"), "notes")


def test_a_long_note_is_cut_at_whole_bullets_and_opens_with_its_rule(box, asked):
    bullets = [f"- Point {number} is made here. It runs on\n  for a second line." for number in range(200)]
    bullets[150] = bullets[150].replace("second", "wombat")
    box.write(box.store / "ops.md", "Ask before any restart.\n\n" + "\n".join(bullets))
    text = section(asked("wombat"), "notes").partition("Ask before any restart. ")[2]
    assert "Point 150" in text
    assert re.fullmatch(r"((\[…\] )?- Point \d+ is made here\. It runs on for a \w+ line\. ?)+", text)


def test_turns_are_cut_between_sentences_and_claudes_closing_proposal_is_whole(box, asked):
    box.note("ops", "The wombat queue is slow")
    session, text = Session(box), " ".join(f"Sentence {number} has some words." for number in range(200))
    for role in ("user", "assistant") * 2:
        session.turn(role, text + " Shall I purge it?")
    turns = section(asked("wombat queue", session), "earlier_turns").split("\n")
    whole = r"(Sentence \d+ has some words\. )+"
    assert all(re.fullmatch(rf"\w+: {whole}… {whole}Shall I purge it\?", turn) for turn in turns)
    assert [len(turn) > 300 for turn in turns] == [False, False, False, True]
    assert len(turns[3].partition("…")[2]) > 1200


@pytest.mark.parametrize("place", ["prompt", "turn", "note"])
def test_a_secret_that_a_cut_would_separate_from_its_label_is_removed_first(box, asked, place):
    lines = f"{'zqxj' * 16}\n" * 50 + f"{'zqxj' * 14}/wombat\n"
    key = "-----BEGIN " + f"PRIVATE KEY-----\n{lines}-----END PRIVATE KEY-----"
    texts = {"prompt": "wombat queue", "turn": "hello", "note": "Drain it."}
    texts[place] = f"wombat queue\n{PADDING}\n{key}"
    box.note("ops", "The wombat queue is slow", texts["note"])
    session = Session(box)
    session.turn("assistant", texts["turn"])
    assert "zqxj" not in asked(texts["prompt"], session).user
