import random

import pytest

from memory.claude.transcript import Turn
from memory.index.query import without_locators
from memory.recall.failure import error_lines
from memory.recall.search import query_for_prompt, query_for_words
from memory.text.words import is_common
from tests.support.noise import noise

TURNS = [Turn("user", "plum"), Turn("assistant", "lemon" + " so" * 140 + " kiwi https://example.com/melon")]


def weights(text, terminal="", turns=TURNS):
    return query_for_prompt(text, turns, terminal).weights


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("see (https://example.com/a/b?c=1), www.example.com or example.org/pulls/12", "see or"),
        ("localhost:3000/admin/users [the guide](http://example.com/x)", "[the guide"),
        ("/srv/shop/cart.py:12 ~/notes/ @src/a/b.ts", "cart.py notes b.ts"),
        (r"C:\work\shop\till.cs lib/tax/rates", "till.cs rates"),
        ("on 2031-04-05 at 10:15:00, 5/4/31 2031-04-05T10:15:00Z in 2031", "on at in"),
        ("docs/2031-04-05-till-outage.md", "till-outage.md"),
        ("#12 7 1,500", ""),
        ("请看https://example.com/a这个", "请看这个"),
    ],
)
def test_locators_go(text, kept):
    assert without_locators(text) == kept


def test_topics_that_look_like_them_stay():
    text = "read/write pdf/csv/xlsx 403 5432 2002 3.12 10.0.0.5 5.15.0-91 ed25519 0x80070005 3221225477"
    text += " utf8 s3 E1101 PAY-1234\ndefaced Node.js 2fa"
    assert without_locators(text) == text


def test_any_text_gives_a_query():
    rng = random.Random(5)
    for _ in range(300):
        text = "".join(rng.choice([noise(rng)[:12], *"/\\.:-\n ", "2031", "://", " and ", "数"]) for _ in range(12))
        assert without_locators(text).count("\n") == text.count("\n")
        query = query_for_prompt(text, TURNS, text)
        assert query.weights.keys() == query.words.keys() == query.typed.keys()


def test_common_words_in_their_forms():
    assert all(map(is_common, "files removed stopping modifies summarizing 12".split()))
    assert not any(map(is_common, "importer kiwi filed2 opener s ing 404".split()))


def test_the_ends_of_the_turns_count_for_a_tenth():
    assert weights("mango") == {"mango": 1, "kiwi": 0.1, "plum": 0.1}


@pytest.mark.parametrize("text", ["ok", "why?", "tried both", "do 2 and 3"])
def test_a_prompt_that_only_steers_is_the_turns(text):
    assert (weights(text), weights(text, turns=[])) == ({"kiwi": 1, "plum": 1}, {})


@pytest.mark.parametrize("text", ["thanks", "thanks, go on", "hi", "see https://example.com"])
def test_a_bare_courtesy_or_link_is_nothing(text):
    assert weights(text) == {}


def test_a_skills_name_is_a_subject():
    assert weights("/fix", turns=[]) == {"fix": 1}


def test_of_a_terminal_only_the_errors_count_and_as_a_paste():
    assert weights("go", "serving mango\nyak: refused", []) == {"yak": 0.5, "refus": 0.5}


def test_a_long_text_is_a_paste_between_its_first_and_last_lines():
    middle = "\nfig\nplum\nyak failed\n"
    expected = {"kiwi": 1, "mango": 1, "yak": 1, "fail": 1, "fig": 0.5, "plum": 0.5}
    assert query_for_words(f"kiwi{middle}mango").weights == expected
    assert set(query_for_words(f"kiwi{middle}").weights.values()) == {1}


def test_marked_pastes_and_images():
    text = 'kiwi [Image #1] <pasted_content id="a">fig</pasted_content id="a"> plum'
    assert query_for_words(text).weights == {"kiwi": 1, "plum": 1, "fig": 0.5}


def test_what_is_searched_of_an_error():
    trace = 'Exit code 1\nTraceback (most recent call last):\n  File "a.py", line 1\n    go()\n    ^^^^\nKeyError: sku'
    assert error_lines(trace) == ["KeyError: sku"]
    log = [*(f"step {n}" for n in range(20)), "fatal: no tag", "fatal: no tag", "bye"]
    assert error_lines("\n".join(log)) == ["fatal: no tag"]
    assert error_lines("\n".join(log[:20])) == log[14:20]


@pytest.mark.parametrize(
    "frame",
    [
        "    at run (a.js:1)",
        "    at async Promise.all (index 0)",
        "    at /srv/a.js:1:2",
        "    at Layer.handle [as handle_request] (layer.js:95:5)",
        "\tat com.shop.Till.open(Till.java:3)",
        "   at Shop.Till.Open() in C:\\shop\\Till.cs:line 3",
    ],
)
def test_a_stack_frame_is_left_out(frame):
    assert error_lines(frame) == []


@pytest.mark.parametrize("line", ["at least one broker is needed", "  at most one key (id or name) may be set"])
def test_a_sentence_that_starts_like_one_is_not(line):
    assert error_lines(line) == [line.strip()]
