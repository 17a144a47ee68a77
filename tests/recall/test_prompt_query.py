import random

import pytest

from memory.claude.records import Turn
from memory.recall.context import Context
from memory.recall.prompt_query import query_for, weighted_query
from memory.text.locators import without_locators
from memory.text.words import is_everyday
from tests.support.noise import noise

TURNS = [
    Turn("user", "fig"),
    Turn("assistant", "lemon"),
    Turn("user", "plum"),
    Turn("assistant", "kiwi https://example.com/melon"),
]


def query(text, terminal=""):
    return query_for(text, Context(turns=TURNS), terminal)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("see (https://example.com/a/b?c=1), www.example.com or example.org/pulls/12", "see or"),
        ("localhost:3000/admin/users [the guide](http://example.com/x)", "[the guide"),
        ("/srv/shop/cart.py:12 ~/notes/ @src/a/b.ts", "cart.py notes b.ts"),
        (r"C:\work\shop\till.cs lib/tax/rates", "till.cs rates"),
        ("on 2031-04-05 at 10:15:00, 5/4/31 2031-04-05T10:15:00Z in 2031", "on at in"),
        ("docs/2031-04-05-till-outage.md", "till-outage.md"),
        ("3fa9c01 0xdeadbeef1 123e4567-e89b-12d3-a456-426614174000 #12 7 1234567", ""),
        ("请看https://example.com/a这个", "请看这个"),
    ],
)
def test_locators_go(text, kept):
    assert without_locators(text) == kept


def test_topics_that_look_like_them_stay():
    text = "read/write pdf/csv/xlsx 403 5432 3.12 utf8 s3 E1101 PAY-1234\ndefaced Node.js 2fa"
    assert without_locators(text) == text


def test_any_text_keeps_its_lines_and_gives_a_query():
    rng = random.Random(5)
    for _ in range(500):
        text = "".join(rng.choice([noise(rng)[:12], *"/\\.:-\n ", "2031", "://", " and ", "数"]) for _ in range(12))
        assert without_locators(text).count("\n") == text.count("\n")
        found = query(text, text)[0]
        assert found.weights.keys() == found.words.keys() == found.typed.keys()


def test_everyday_words_in_their_forms():
    assert all(map(is_everyday, "files removed stopping modifies summarizing 404".split()))
    assert not any(map(is_everyday, "importer kiwi filed2 opener s ing".split()))


def test_a_follow_up_borrows_the_turns_and_the_older_count_for_less():
    found, used_history = query("ok")
    assert (found.weights, used_history) == ({"ok": 1, "kiwi": 1, "plum": 1, "lemon": 0.7, "fig": 0.7}, True)


@pytest.mark.parametrize("text", ["why?", "still red", "tried both", "fixing mango yak", "do 2 and 3"])
def test_these_point_back(text):
    assert query(text)[1]


@pytest.mark.parametrize("text", ["mango", "fix mango yak zebra", "thanks", "?!", "see https://example.com", "/fix"])
def test_these_do_not(text):
    assert not query(text)[1]


def test_steering_with_nothing_to_steer_gives_no_terms_unless_it_names_a_skill():
    assert query_for("ok, try that", Context())[0].weights == {}
    assert query_for("/fix", Context())[0].weights == {"fix": 1}


def test_of_a_terminal_only_the_errors_count_and_as_a_paste():
    found, used_history = query("go", "serving mango\nyak: refused")
    assert (found.weights["yak"], "mango" in found.weights, used_history) == (0.5, False, True)


def test_a_long_text_is_a_paste_between_its_first_and_last_lines_if_they_are_prose():
    middle = "\nfig\nplum\nyak failed\n"
    weights = weighted_query(f"kiwi{middle}mango").weights
    assert weights == {"kiwi": 1, "mango": 1, "yak": 1, "fail": 1, "fig": 0.5, "plum": 0.5}
    weights = weighted_query(f"kiwi = 1{middle}  mango").weights
    assert (weights["kiwi"], weights["mango"]) == (0.5, 0.5)
    assert set(weighted_query(f"kiwi{middle}").weights.values()) == {1}
    assert [weighted_query("a=1\n" + "  fig\n" * lines).weights["fig"] for lines in (119, 999)] == [0.25, 0.2]


def test_marked_pastes_and_images():
    text = 'kiwi [Image #1] <pasted_content id="a">fig</pasted_content id="a"> plum'
    assert weighted_query(text).weights == {"kiwi": 1, "plum": 1, "fig": 0.5}
