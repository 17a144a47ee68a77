"""Known answers, worked out by hand. A term that one note has is of rarity 1."""

from math import log

import pytest
from pytest import approx

from memory.index.query import Query
from memory.index.rank import Scorer, _expression, rarity

FIELDS = ("name", "description", "tags", "cues", "body")
# With its closing space, a body of this many terms has a weight of 1.
USUAL = 199


def padded(text, length):
    return " ".join(text.split() + ["pad"] * (length - len(text.split())))


def fields(**texts):
    return ["".join(f" {term}" for term in texts.get(field, "").split()) + " " for field in FIELDS]


def scorer(text, forms=None, **frequencies):
    query = Query(text) if isinstance(text, str) else text
    return Scorer(query, {**dict.fromkeys(query.weights, 1), **frequencies}, 79, forms or {})


def test_rarity():
    assert [rarity(1, count) for count in (1, 79, 100_000)] == [1, 1, 1]
    assert rarity(0, 79) == 1
    assert rarity(12, 79) == approx(log(100 / 12.5) / log(100 / 1.5))


@pytest.mark.parametrize(
    ("texts", "score", "coverage"),
    [
        ({"description": "kiwi"}, 2 / 6, 1),
        ({"tags": "kiwi"}, 2 / 6, 1),
        ({"cues": "kiwi"}, 4 / 8, 1),
        ({"name": "kiwi"}, 2 / 6 * 1.5, 1),
        ({"name": "kiwi pad"}, 2 / 6 * 1.25, 1),
        ({"body": padded("kiwi", USUAL)}, 1 / 5, 0.5),
        ({"body": padded("kiwi pad kiwi", USUAL)}, 2 / 6, 0.5),
        ({"body": padded("kiwi", 399)}, 1 / (1 + 4 * 1.75), 0.5),
        ({"body": padded("kiwi", 9)}, 1.9 / 5.9, 0.5),
        ({"description": "kiwi", "cues": "kiwi", "body": padded("kiwi", USUAL)}, 7 / 11, 1),
        ({"description": "kiwi pad " * 9}, 10 / 14, 1),
        ({"description": "kiwis pad", "body": "akiwi"}, 0, 0),
    ],
)
def test_one_term(texts, score, coverage):
    match = scorer("kiwi").match(fields(**texts))
    assert (match.score, match.coverage) == approx((score, coverage))


@pytest.mark.parametrize(
    ("field", "length", "score"),
    [("name", 59, 1 / 5 * (1 + 0.5 / 59)), ("description", 199, 1 / 5), ("tags", 99, 1 / 5), ("cues", 99, 2 / 6)],
)
def test_a_head_field_of_twice_its_room_counts_for_half(field, length, score):
    match = scorer("kiwi").match(fields(**{field: padded("kiwi", length)}))
    assert (match.score, match.coverage) == approx((score, 0.5))


def test_two_terms_and_their_order():
    both, common = scorer("kiwi plum", plum=12), rarity(12, 79)
    apart = (1 + common) / 3
    assert both.mass == approx(1 + common**2)
    assert both.match(fields(description="plum kiwi")).score == approx(apart)
    assert both.match(fields(description="kiwi plum")).score == approx(apart + 0.25 * (1 + common) / 2)
    assert both.match(fields(description="plum")).coverage == approx(common / (1 + common))
    assert both.match(fields(name="plum kiwi")).score == approx(apart * 1.5)


@pytest.mark.parametrize(
    ("texts", "is_in_passing"),
    [({}, True), ({"description": "fig"}, True), ({"description": "fig plum"}, False)]
    + [({label: "fig"}, False) for label in ("name", "tags", "cues")],
)
def test_which_terms_matched_and_where(texts, is_in_passing):
    match = scorer("yak fig kiwi plum").match(fields(**texts, body="kiwi plum fig"))
    assert (match.terms, match.is_in_passing) == (["fig", "kiwi", "plum"], is_in_passing)


def test_a_pair_in_a_stuffed_field_shares_its_weight():
    stuffed = padded("kiwi plum", 99)
    assert scorer("kiwi plum").match(fields(cues=stuffed)).score == approx(2 * 2 / 6 + 0.25 / 2)
    assert scorer("kiwi plum").match(fields(body=padded(stuffed, USUAL))).score == approx(2 / 5 + 0.25)


def test_every_pair_counts_at_its_texts_weight():
    query = Query("", ("fig kiwi plum", 0.5))
    assert scorer(query).match(fields(description="fig kiwi plum")).score == approx(0.5 * (3 / 3 + 2 * 0.25))


def test_a_word_that_no_note_has_is_not_searched_but_counts_against_coverage():
    partly = scorer("kiwi plum", plum=0)
    assert (partly.terms, partly.mass) == ({"kiwi": 1}, 2)
    assert partly.match(fields(description="kiwi")).coverage == 0.5
    assert scorer("kiwi 数据", 数据=0).mass == approx(1 + 0.3**2)
    assert scorer("kiwi μήλο", **dict.fromkeys(Query("μήλο").weights, 0)).mass == 2


@pytest.mark.parametrize("word", ["3fa9c01", "0x80070005", "ed25519", "1234567"])
def test_a_hash_or_an_id_counts_only_if_a_note_has_it(word):
    assert (scorer(f"kiwi {word}", **{word: 0}).mass, scorer(f"kiwi {word}").mass) == (1, 2)


def test_only_the_48_strongest_terms_count():
    many = scorer(" ".join(f"w{number}" for number in range(60)), w0=12, w59=0)
    assert (list(many.terms), many.mass) == ([f"w{number}" for number in range(1, 49)], 48)


def test_the_weakest_terms_are_the_ones_left_out_of_the_mass():
    query = Query("", ("aa ab", 0.5), (" ".join(f"w{number}" for number in range(48)), 1))
    assert scorer(query, **{f"w{number}": 0 for number in range(24)}).mass == 48


def test_a_stuffed_field_covers_less_than_a_body_does():
    assert scorer("kiwi").match(fields(cues=padded("kiwi", 499))).coverage == approx(0.1)


def test_the_terms_of_one_typed_word_count_as_little_more_than_one():
    compound = scorer("kiwiPlum")
    assert (list(compound.terms), compound.mass) == (["kiwi", "plum", "kiwiplum"], 1.5**2)
    match = compound.match(fields(description="kiwiplum plum kiwi"))
    assert (match.score, match.coverage) == approx((1.5 / 3, 1))
    assert scorer("kiwiPlum or plum").mass == 1.25**2 + 1


def test_a_note_in_another_language_is_matched_by_its_own_forms():
    forms = {"kiwi": "kiw#de", "plum": "pl#de"}
    match = scorer("kiwi plum", {"de": forms}).match(fields(description="kiw#de pl#de"), "de")
    assert (match.score, match.terms) == (approx(2 / 3 + 0.25), ["kiwi", "plum"])


def test_the_parts_of_one_word_earn_no_bonus_for_being_adjacent():
    note = fields(description="kiwi plum kiwiplum")
    assert scorer("kiwiPlum").match(note).score == approx(1.5 / 3)
    assert scorer("kiwi-plum").match(note).score == approx(1.5 / 3 + 2 * 0.25)


def test_a_note_needs_a_rare_term_and_the_commoner_ones_order_those_that_have_it():
    frequencies = {"rarest": 100, "rare": 200, "common": 600, "everywhere": 900}
    assert _expression(frequencies, 2000) == "(rarest OR rare) AND (rarest OR rare OR common)"
    assert _expression(frequencies, 10) == "rarest OR rare"
    assert _expression({"everywhere": 90_000}, 100_000) == "everywhere"
    assert _expression(frequencies, 20_000) == " OR ".join(frequencies)
