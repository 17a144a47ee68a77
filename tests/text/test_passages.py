import random

import pytest

from memory.text.passages import best_passages, first_and_last_sentences
from memory.text.strings import utf16_length
from memory.text.tokens import tokenize
from tests.support.growth import assert_linear

PADDING = "Nothing much happens in this paragraph.\n\n" * 40
PIECES = [
    "wombat",
    "word",
    " ",
    ". ",
    "\n",
    "\n\n",
    "\n- ",
    "\n  - ",
    "\n# ",
    ":\n",
    "\n```\n",
    "\u2028",
    "。",
    "😀",
    "x" * 90,
]
WOMBAT = dict.fromkeys(tokenize("wombat"), 1.0)


def test_a_bullet_keeps_its_heading_its_lead_in_and_its_parent():
    others = "".join(f"- Do thing {number}\n" for number in range(40))
    text = (
        f"{PADDING}## Queues\n\n**Never do these:**\n\n{others}- On Fridays\n  - eat\n  - purge the wombat\n\n{PADDING}"
    )
    expected = "## Queues\n\n**Never do these:**\n\n[…]\n- On Fridays\n[…]\n  - purge the wombat"
    assert best_passages(text, WOMBAT, 110) == expected


def test_a_matching_heading_brings_its_text_and_never_comes_alone():
    shown = best_passages(f"{PADDING}# Wombat\n\nFeed it.\n\n# Other\n\n{PADDING}", WOMBAT, 50)
    assert shown == "# Wombat\n\nFeed it."


def test_a_lead_in_brings_its_code_and_never_comes_alone():
    text = f"{PADDING}To stop the wombat:\n\n```\nhalt\n```\n\nThen run:\n\n```\n{'x' * 40}\n```\n"
    assert best_passages(text, WOMBAT, 70) == "To stop the wombat:\n\n```\nhalt\n```"


def test_a_weak_match_does_not_displace_the_start():
    assert "wombat" not in best_passages(f"First.\n\n{PADDING}The wombat.", {"wombat": 1, "quokka": 9}, 70)


def test_a_comment_in_a_code_block_is_no_heading():
    code = "```sh\n# first\nstop wombat\n\n- then\nstart\n```"
    assert best_passages(f"{PADDING}{code}\n\n{PADDING}", WOMBAT, 80) == code


def test_a_text_with_no_match_is_shown_from_its_start():
    assert best_passages(f"First.\n\n{PADDING}", WOMBAT, 60) == "First.\n\nNothing much happens in this paragraph."


def test_any_text_gives_only_its_own_words_within_the_room():
    rng = random.Random(3)
    for _ in range(500):
        text, room = "A" + "".join(rng.choices(PIECES, k=rng.randrange(200))), rng.randrange(20, 400)
        shown = best_passages(text, WOMBAT, room, opening=rng.randrange(room))
        assert 0 < utf16_length(shown) <= room
        assert all(piece.strip() in text for piece in shown.split("[…]"))


@pytest.mark.parametrize("unit", ["- wombat\n", "# wombat\n", "wombat ", "a:\n\n", "\n"])
def test_it_takes_linear_time(unit):
    assert_linear(lambda text: best_passages(text, WOMBAT, 500), lambda size: unit * size, size=300)


def test_any_text_is_shortened_to_one_line_within_the_limit_that_keeps_both_ends():
    rng = random.Random(5)
    for _ in range(500):
        limit = rng.randrange(20, 400)
        short = first_and_last_sentences(f"A{''.join(rng.choices(PIECES, k=rng.randrange(200)))}Z", limit)
        assert (len(short) <= limit, short[0], short[-1], len(short.splitlines())) == (True, "A", "Z", 1)
