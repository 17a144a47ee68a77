import re
import sys

import pytest

from memory.judge import Criterion, ModelError, Rubric, UserError, score
from tests.support.curator import scores
from tests.support.mock_api import Scripted, section
from tests.support.sandbox import ROOT

TEXT = "Water boils at 100 °C.\nIt’s lower   at altitude."
ONE = Rubric([Criterion("truth")])


def reply(value=5, *quotes):
    evidence = [{"quote": quote, "sentiment": sentiment} for quote, sentiment in quotes]
    return {"scores": [{"criterion": "Truth", "evidence": evidence, "score": value, "improvement": "Cite."}]}


def test_the_toolkit_knows_nothing_of_notes(box):
    run = box.run([sys.executable, "-c", "import sys, memory.judge; print(*sys.modules)"], cwd=ROOT)
    assert "memory.judge.scoring" in run.stdout
    assert not re.search(r"memory\.(store|recall|curate)", run.stdout)


def test_weights_are_normalised_and_each_scale_runs_from_0_to_100():
    rubric = Rubric([Criterion("a", "", 2, "1-3"), Criterion("b", "", 1, "1-5"), Criterion("c", "", 1, "1-10")])
    given = [{"criterion": name, "score": value} for name, value in (("c", 10), ("a", 2), ("b", 1))]
    result = score(TEXT, "p", Scripted({"scores": given, "overall_score": 99}), rubric=rubric)
    assert result.overall_score == 50
    assert [(item.weight, item.max_score) for item in result.scores] == [(0.5, 3), (0.25, 5), (0.25, 10)]


def test_default_criteria_count_equally_and_evidence_is_asked_for_first():
    model = Scripted(lambda request: scores(request, 4))
    result = score(TEXT, "p", model, reference="100 °C")
    assert ([item.weight for item in result.scores], result.overall_score) == ([0.25] * 4, 75)
    [request] = model.requests
    assert request.system.index('"evidence"') < request.system.index('"reasoning"') < request.system.index('"score"')
    assert (section(request, "reference_answer"), section(request, "response")) == ("100 °C", TEXT)
    assert [(call.model, call.input_tokens) for call in result.calls] == [("scripted", 10)]


@pytest.mark.parametrize(
    ("quotes", "confidence"),
    [
        ([], 0),
        ([("Ice melts", "positive")], 0),
        ([("", "positive"), (".", "positive")], 0),
        ([("Water boils", "positive")], 0.6667),
        ([("Water boils", "positive"), ("water boils", "positive"), ("Ice melts", "positive")], 0.6667),
        ([("Water boils", "positive"), ("It's lower at altitude", "negative")], 0.5833),
        ([("Water", "negative"), ("boils", "negative"), ("altitude", "negative")], 1),
    ],
)
def test_confidence_comes_only_from_quotes_that_are_in_the_text(quotes, confidence):
    result = score(TEXT, "p", Scripted(reply(5, *quotes)), rubric=ONE)
    assert result.confidence == confidence
    assert not any(item.verified for item in result.scores[0].evidence if item.quote == "Ice melts")
    assert result.suggestions == ["Cite."]


@pytest.mark.parametrize(
    "answer",
    [
        reply(0),
        reply(6),
        reply(True),
        reply("5"),
        reply(float("nan")),
        {"scores": []},
        {"scores": reply()["scores"] * 2},
    ],
)
def test_a_bad_score_is_an_error_and_never_a_low_one(answer):
    with pytest.raises(ModelError, match="unreadable"):
        score(TEXT, "p", Scripted(answer), rubric=ONE)


@pytest.mark.parametrize("text", [" \n", "x" * 200_001], ids=["empty", "huge"])
def test_an_unusable_text_costs_no_call(text):
    model = Scripted(reply())
    with pytest.raises(UserError, match="the text is"):
        score(text, "p", model)
    assert model.requests == []
