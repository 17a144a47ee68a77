import random
import unicodedata

import pytest

from memory.text.passages import best_passages
from memory.text.strings import head_and_tail, utf16_length
from memory.text.tokens import tokenize, words_of
from memory.text.words import stem
from tests.support.growth import assert_linear
from tests.support.noise import noise


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("getUserById", ["get", "user", "id", "getuserbyid"]),
        ("PIO-1384", ["pio", "1384", "pio1384"]),
        ("C++ or C#, (C)", ["c++", "c#"]),
        ("don't USE the `Cache`!", ["use", "cach"]),
        ("数据库", ["数据", "据库"]),
        ("Việt", ["viet"]),
        ("x" * 49, []),
    ],
)
def test_terms(text, terms):
    assert tokenize(text) == terms


@pytest.mark.parametrize(
    "family",
    ["migrate migrates migrated migrating migration", "retry retries retried", "run runs running", "cache caching"],
)
def test_relatives_share_a_stem(family):
    assert len(set(map(stem, family.split()))) == 1


@pytest.mark.parametrize("pair", ["plan plane", "string str", "state status", "user use"])
def test_strangers_do_not(pair):
    assert len(set(map(stem, pair.split()))) == 2


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("atomic_write_json", "atomic_write_json"),
        ("atomic_write_json", "atomicWriteJson"),
        ("getUserById", "user"),
        ("getUserById", "getuserbyid"),
        ("src/lib/i18n.ts", "i18n"),
        ("src/lib/i18n.ts", "src/lib/i18n.ts"),
        ("PIO-1384", "1384"),
        ("multi-agent", "multiagent"),
        ("C++", "c++"),
        ("数据库检索系统", "检索"),
        ("デプロイの手順について", "手順"),
        ("데이터베이스를 백업합니다", "데이터베이스"),
        ("Привет", "привет"),
        ("Việt", "viet"),
        ("Việt", unicodedata.normalize("NFD", "Việt")),
        ("Straße", "strasse"),
        ("हिन्दी भाषा", "हिन्दी"),
    ],
)
def test_found_whole_or_by_its_parts(box, written, typed):
    box.note("wanted", f"About {written} here")
    box.note("other", "Plain C code, हिना")
    assert box.found(typed) == ["wanted"]


def test_no_term_of_any_text_is_query_syntax():
    rng = random.Random(1)
    for _ in range(1000):
        for term in tokenize(noise(rng)):
            assert term == term.lower() or not term.isascii()
            assert all(char.isalnum() or char in "+#" for char in term if char.isascii())


def test_passages_always_fit():
    rng = random.Random(2)
    for _ in range(300):
        text, room = noise(rng, 300), rng.randint(0, 900)
        assert utf16_length(best_passages(text, dict.fromkeys(tokenize(noise(rng)), 1.0), room)) <= room


def test_the_passages_are_the_matching_ones_in_their_order():
    padding = "Nothing much happens in this sentence. " * 40 + "\n\n"
    shown = best_passages(
        f"{padding}First the quokka.\n\n{padding}Then the wombat.", {"quokka": 1, stem("wombat"): 2}, 1100
    )
    assert 0 <= shown.index("quokka") < shown.index("[…]") < shown.index("wombat")


def test_a_long_text_keeps_both_ends():
    assert head_and_tail("a" * 50 + "b" * 50, 11) == "aaaa\n…\nbbbb"


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("v10.4.0.", "10.4 10.4.0"),
        ("zlib-1.2", "zlib 1.2"),
        ("python3.11", "python 3.11"),
        ("10.0.3.17", "10.0.3.17"),
        ("dump.7z", "dump 7z dump7z"),
    ],
)
def test_a_dotted_number_keeps_its_dots(text, terms):
    assert tokenize(text) == terms.split()


@pytest.mark.parametrize("unit", ["1.", "1", "a1.", ".1a"])
def test_time_is_linear_in_a_long_word(unit):
    assert_linear(lambda text: words_of(text, ""), lambda size: unit * size + ".1")
