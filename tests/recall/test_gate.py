"""Known answers, worked out by hand, on both sides of each threshold."""

from types import SimpleNamespace

import pytest
from pytest import approx

from memory.config.keys import Config
from memory.index.bm25f import Match
from memory.notes.note import Note
from memory.notes.reasons import Reason
from memory.recall import gate
from memory.recall.need import Candidate, Pool

SETTING = "retrieval.min_confidence"


def candidate(confidence, coverage, *, score=1.0, above=(), fifth=1.0, telling_words=2, head=""):
    """By default it is level with the fifth best, so its evidence is its confidence plus its coverage."""
    made = Candidate(SimpleNamespace(note=Note("a.md")), Match(score, coverage, ["a", "b"], head), confidence)
    made.rivals, made.telling_words = [*above, *[score] * (4 - len(above)), fifth], telling_words
    made.words, made.match.is_worded_alike = 2, True
    return made


def outcome(each, config=None):
    return gate.rate(Pool({}, [each], []), config or Config())[each]


def test_confidence():
    assert gate.confidence(Match(2, 0, []), [2], mass=0.7) == approx(2)
    assert gate.confidence(Match(2, 0, []), [2], mass=31.7) == approx(2 / 4)
    assert gate.confidence(Match(2, 0.5, []), [2, 2, 2, 2], mass=0.7) == approx(2 + 0.3 / 8)
    assert gate.confidence(Match(2, 0, []), [5, 4, 3, 2, 1], mass=0.7) == approx(1.5)
    assert gate.confidence(Match(2, 1, []), [5, 4, 3, 2, 1, 0.5], mass=0.7) == approx(1.8)


def test_evidence():
    assert gate.evidence(candidate(0.6, 0.25)) == approx(0.85)
    assert gate.evidence(candidate(3, 0.25)) == approx(1.05)
    assert gate.evidence(candidate(0.6, 0.25, score=4)) == approx(0.85 + 0.5 * 0.75)
    assert gate.evidence(candidate(0.6, 0.25, score=2, fifth=0.1)) == approx(0.85 + 0.5 * 0.75)
    assert gate.evidence(candidate(0.6, 0.25, score=0.25, fifth=0.1)) == approx(0.85)


@pytest.mark.parametrize(
    ("each", "kind"),
    [
        (candidate(0.7, 0.61), "injected"),
        (candidate(0.7, 0.59), "hinted"),
        (candidate(0.5, 1), "injected"),
        (candidate(0.49, 1), "hinted"),
        (candidate(0.6, 0.31), "hinted"),
        (candidate(0.6, 0.29), "weak"),
        (candidate(0.3, 1), "hinted"),
        (candidate(0.29, 1), "unsure"),
        (candidate(0.8, 0.7, above=[1 / 0.7]), "injected"),
        (candidate(0.8, 1, above=[1 / 0.69]), "hinted"),
        (candidate(0.8, 0.74, above=[1.1, 1.1]), "hinted"),
        (candidate(0.8, 0.75, above=[1.1, 1.1]), "injected"),
        (candidate(0.8, 0.74, telling_words=0, head="a"), "everyday"),
        (candidate(0.8, 0.75, telling_words=0, head="a"), "hinted"),
        (candidate(0.8, 0.74, telling_words=0, head="ab"), "hinted"),
        (candidate(0.8, 0.75, telling_words=0, head="ab"), "injected"),
        (candidate(0.8, 0.51, telling_words=1), "injected"),
        (candidate(0.7, 0.5, telling_words=1), "hinted"),
    ],
)
def test_whole_or_a_hint_or_nothing(each, kind):
    assert outcome(each).kind == kind


@pytest.mark.parametrize(
    ("terms", "coverage", "kind"), [("ab", 0.74, "weak"), ("ab", 0.75, "hinted"), ("abc", 0.74, "hinted")]
)
def test_an_entry_of_a_log_needs_three_words_or_most_of_the_prompt_for_a_hint(terms, coverage, kind):
    each = candidate(0.4, coverage)
    each.entry.anchor, each.match.terms = "entry", list(terms)
    assert outcome(each).kind == kind


def test_the_reason_names_the_threshold():
    assert outcome(candidate(0.1, 1)) == Reason("unsure", "0.3")


def test_the_users_own_threshold_decides_alone_and_gives_no_hints():
    config = Config()
    config.set(SETTING, 0.4, "the user's file")
    config.chosen.add(SETTING)
    assert outcome(candidate(0.4, 0, telling_words=0), config).kind == "injected"
    assert outcome(candidate(0.39, 1), config) == Reason("unsure", "0.4")
    assert outcome(candidate(2, 1, above=[2]), config).kind == "behind"


def test_a_repositorys_threshold_only_takes_away():
    config = Config()
    config.set(SETTING, 0.6, "the repository's file")
    kinds = [outcome(candidate(*signs), config).kind for signs in ((0.59, 1), (0.6, 1), (0.6, 0.5), (0.6, 0))]
    assert kinds == ["unsure", "injected", "hinted", "weak"]


def test_the_users_note_is_not_measured_against_a_repositorys_better_one():
    def note(score, from_repository):
        return SimpleNamespace(store=SimpleNamespace(from_repository=from_repository)), Match(score, 1, [])

    found = [note(5, True), note(4, False), note(3, False), note(3, True), note(2, True)]
    assert gate.rivals_of(*found[2], found) == [4, 3, 3, 2, 2]
    assert gate.rivals_of(*found[4], found) == [5, 4, 3, 3, 2]
