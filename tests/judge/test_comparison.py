import json

import pytest

from memory.judge import ModelError, UserError, compare, rank
from tests.support.curator import prefers
from tests.support.mock_api import Scripted, section


def says(winner, confidence=0.9, **fields):
    return {"winner": winner, "confidence": confidence, **fields}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("A", "B", ("A", 0.8, True, "agreement")),
        ("b", "a", ("B", 0.8, True, "agreement")),
        ("TIE", "tie", ("TIE", 0.8, True, "agreement")),
        ("A", "A", ("TIE", 0.5, False, "flip")),
        ("A", "TIE", ("TIE", 0.5, False, "win and tie")),
    ],
)
def test_two_passes(first, second, expected):
    model = Scripted(says(first, 0.9), says(second, 0.7))
    result = compare("one", "two", "p", model)
    consistency = result.position_consistency
    assert (result.winner, result.confidence, consistency.consistent, consistency.outcome) == expected
    assert [section(request, "response_a") for request in model.requests] == ["one", "two"]


def test_every_field_of_the_second_pass_is_unswapped():
    def answer(request):
        a, b = section(request, "response_a"), section(request, "response_b")
        winner = "A" if a == "one" else "B"
        criteria = [
            {"criterion": "Accuracy", "winner": winner, "analysis_a": a, "analysis_b": b},
            {"criterion": "clarity", "winner": "A"},
        ]
        return says(winner, criteria=criteria, strengths_a=[a], strengths_b=[b], summary=f"Response {winner} wins.")

    result = compare("one", "two", "p", Scripted(answer))
    first, second = result.passes
    assert (second.summary, second.criteria[0]) == ("Response A wins.", first.criteria[0])
    assert (result.strengths_a, result.strengths_b) == (["one"], ["two"])
    assert [(item.criterion, item.winner) for item in result.criteria] == [("accuracy", "A"), ("clarity", "TIE")]


def test_a_single_pass_makes_no_claim_about_bias():
    result = compare("one", "two", "p", Scripted(says("B")), single_pass=True)
    assert (result.winner, len(result.calls), result.position_consistency.consistent) == ("B", 1, None)


@pytest.mark.parametrize("answer", [says("C"), says("A", 90), says("A", True), {"winner": "A"}, "A"])
def test_an_unreadable_second_pass_is_an_error_and_not_a_tie(answer):
    with pytest.raises(ModelError):
        compare("one", "two", "p", Scripted(says("A"), answer))


def standings(tournament):
    return [(item.index, item.rank, item.wins, item.losses, item.ties, item.win_rate) for item in tournament.rankings]


def test_a_round_robin_where_ties_share_a_rank():
    tournament = rank(["plain", "good one", "good two", "dull"], "p", Scripted(prefers("good")))
    assert standings(tournament) == [
        (1, 1, 2, 0, 1, 2.5 / 3),
        (2, 1, 2, 0, 1, 2.5 / 3),
        (0, 3, 0, 2, 1, 0.5 / 3),
        (3, 3, 0, 2, 1, 0.5 / 3),
    ]
    assert len(tournament.calls) == 12


def test_a_failed_match_counts_for_nobody():
    def answer(request):
        return ModelError("HTTP 500", "down") if "cursed" in request.user else prefers("good")(request)

    tournament = rank(["cursed", "plain", "good"], "p", Scripted(answer))
    assert standings(tournament) == [(2, 1, 1, 0, 0, 1), (1, 2, 0, 1, 0, 0), (0, None, 0, 0, 0, None)]
    assert [call.error for call in tournament.calls].count("down") == 2


def test_a_ranking_needs_two():
    with pytest.raises(UserError, match="two"):
        rank(["alone"], "p", Scripted(says("A")))


@pytest.mark.parametrize(
    ("judge", "subset", "accuracy", "agreement"),
    [
        ("GPT-4__Vanilla", "Natural", 95.5, 95.0),
        ("GPT-4__Vanilla", "Neighbor", 78.7, 93.3),
        ("ChatGPT__Vanilla", "Natural", 81.5, 71.0),
        ("ChatGPT__Vanilla", "Neighbor", 19.4, 71.6),
    ],
)
def test_llmbars_recorded_judges_give_its_authors_figures(data, judge, subset, accuracy, agreement):
    def rows(name):
        return [json.loads(line) for line in (data / "llmbar" / name).read_text("utf-8").split("\n") if line]

    def replay(request):
        """The recorded reply names a position, so mapping it back is left to the code under test."""
        is_swapped = section(request, "response_a") != pair["output_1"]
        return says("A" if "(a)" in recorded[pair["id"]]["swapped" if is_swapped else "original"] else "B")

    recorded = {row["id"]: row for row in rows(f"recorded/{judge}.jsonl")}
    model, right, agreed = Scripted(replay), [], []
    for pair in (pair for pair in rows("pairs.jsonl") if pair["subset"].endswith(subset)):
        result = compare(pair["output_1"], pair["output_2"], pair["input"], model)
        right += [item.winner == "AB"[pair["label"] - 1] for item in result.passes]
        agreed.append(result.position_consistency.consistent)
        assert (result.winner == "TIE") != agreed[-1]
    assert (round(100 * sum(right) / len(right), 1), round(100 * sum(agreed) / len(agreed), 1)) == (accuracy, agreement)
