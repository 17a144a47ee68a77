"""Known answers, worked out by hand, on both sides of each threshold."""

from types import SimpleNamespace

import pytest
from pytest import approx

from memory.config import Config
from memory.index.query import Query
from memory.index.rank import Match
from memory.notes.note import Note
from memory.recall.failure import gate_failure
from memory.recall.result import Candidate, Found, Outcome
from memory.recall.search import candidates_among, gate

SETTING = "retrieval.min_confidence"
QUERY = Query("kiwi plum fig open file")


def note(from_repository=False, **fields):
    return Note(store=SimpleNamespace(from_repository=from_repository, is_outside=False), **fields)


def matches(*scores, coverage=0):
    """A negative score stands for a repository's note."""
    return [(note(score < 0), Match(abs(score), coverage, [], False)) for score in scores]


def candidate(confidence, *, place=0, share=1, terms="kiwi plum", in_passing=True, coverage=0, **fields):
    match = Match(1, coverage, terms.split(), in_passing)
    return Candidate(note(**fields), match, confidence, place, share)


def outcome(candidate, config=None):
    return gate(Found(QUERY, {}, [candidate]), config or Config())[0].outcome


def test_confidence():
    def best(*scores, mass=1, notes=10, coverage=0):
        return candidates_among(matches(*scores, coverage=coverage), mass, notes)[0].confidence

    assert best(2) == best(2, 2, 2, 2) == best(2, notes=100) == 2
    assert best(2, mass=16) == 0.5
    assert best(2, coverage=0.5) == approx(2 + 0.3 / 8)
    assert best(5, 4, 3, 2, 1, 0.5) == 4.5
    assert best(2, notes=10_000) == approx(2 - 0.26)


def test_the_users_note_is_not_measured_against_a_repositorys_better_one():
    *_, mine, _, theirs = candidates_among(matches(-9, -8, -7, 4, 3, -2, -1), 1, 10)
    assert (mine.place, mine.share_of_best, mine.confidence) == (1, 0.75, 2.5)
    assert (theirs.place, theirs.share_of_best, theirs.confidence) == (6, 1 / 9, -0.5)


@pytest.mark.parametrize(
    ("candidate", "kind"),
    [
        (candidate(0.5), "full"),
        (candidate(0.49), "hint"),
        (candidate(0.33), "hint"),
        (candidate(0.32), "unsure"),
        (candidate(1, place=1, share=0.7), "full"),
        (candidate(1, place=1, share=0.69), "hint"),
        (candidate(1, place=2), "hint"),
        (candidate(1, place=3), "behind"),
        (candidate(1, terms="open file"), "common"),
        (candidate(1, terms="open file", in_passing=False), "full"),
        (candidate(1, terms="open kiwi"), "full"),
        (candidate(0.5, anchor="entry"), "full"),
        (candidate(0.4, anchor="entry"), "weak"),
        (candidate(0.4, anchor="entry", terms="kiwi plum fig"), "hint"),
    ],
)
def test_a_full_note_a_hint_or_nothing(candidate, kind):
    assert outcome(candidate).kind == kind


@pytest.mark.parametrize("threshold", [0.2, 0.5, 1])
def test_the_setting_moves_both_thresholds(threshold):
    config = {SETTING: threshold}
    kinds = [outcome(candidate(share * threshold), config).kind for share in (1, 0.99, 0.66, 0.65)]
    assert kinds == ["full", "hint", "hint", "unsure"]


def test_the_outcome_names_the_threshold():
    assert outcome(candidate(0.1)) == Outcome("unsure", "0.33")


def after_failure(*candidates, notes=100, outside=0):
    library = SimpleNamespace(config=Config(), count=lambda: notes + outside, count_outside=lambda: outside)
    return gate_failure(Found(QUERY, {}, candidates), "kiwi plum fig", library)


@pytest.mark.parametrize(
    ("threshold", "notes", "fields"),
    [
        (0.525, 100, {}),
        (0.84, 5, {}),
        (0.6825, 20, {}),
        (0.525, 5, {"coverage": 0.75}),
        (0.25, 5, {"cues": ("kiwi plum fig",)}),
    ],
)
def test_the_threshold_after_a_failure(threshold, notes, fields):
    kinds = [
        after_failure(candidate(threshold + step, **fields), notes=notes)[0].outcome.kind for step in (0.001, -0.001)
    ]
    assert kinds == ["full", "unsure"]


def test_many_outside_notes_do_not_make_a_tiny_store_large():
    assert after_failure(candidate(0.83), notes=5, outside=500)[0].outcome == Outcome("unsure", "0.84")


def test_a_failure_gets_one_note_and_the_users_own_first():
    choices = after_failure(candidate(2, from_repository=True), candidate(1))
    assert [(choice.confidence, choice.outcome.kind) for choice in choices] == [(1, "full"), (2, "too many")]
