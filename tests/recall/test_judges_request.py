import random
import re

import pytest

from memory.text.passages import first_and_last_sentences
from tests.support.mock_api import section
from tests.support.sandbox import Chat

PADDING = "Ordinary remarks about the weather fill this line.\n" * 60


@pytest.fixture
def asked(box, judged):
    def ask(prompt, chat=None):
        judged.answer({"keep": []})
        (chat or Chat(box)).say(prompt)
        return judged.requests[-1]

    return ask


def test_a_candidate_shows_its_description_and_the_passage_that_matched(box, asked):
    box.note("ops", "Use when running servers", f"{PADDING}Drain the wombat queue before a restart.\n{PADDING}")
    line = section(asked("is the wombat queue safe"), "notes")
    assert line.startswith("[0] ops: Use when running servers Text: ")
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


def test_turns_are_cut_between_sentences_and_the_last_gets_most_room(box, asked):
    box.note("ops", "The wombat queue is slow")
    chat, text = Chat(box), " ".join(f"Sentence {number} has some words." for number in range(200))
    for role in ("user", "assistant") * 2:
        chat.turn(role, text + " Shall I purge it?")
    turns = section(asked("wombat queue", chat), "earlier_turns").split("\n")
    whole = r"(Sentence \d+ has some words\. )+"
    assert all(re.fullmatch(rf"\w+: {whole}… {whole}Shall I purge it\?", turn) for turn in turns)
    assert (len(turns), len(turns[-1]) > 1100, len(turns[0]) <= 200) == (4, True, True)


def test_any_text_is_shortened_to_one_line_within_the_limit_that_keeps_both_ends():
    rng = random.Random(5)
    for _ in range(500):
        middle = "".join(
            rng.choices(["word", " ", ". ", "\n", "\u2028", "。", "語", "? ", "x" * 90], k=rng.randrange(200))
        )
        limit = rng.randrange(20, 400)
        short = first_and_last_sentences(f"A{middle}Z", limit)
        assert (len(short) <= limit, short[0], short[-1], len(short.splitlines())) == (True, "A", "Z", 1)
