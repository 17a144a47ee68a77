import threading

import pytest

from memory.judge import Entry, Judge, ModelError, UserError, load_rubric, panel
from tests.support.curator import scores
from tests.support.mock_api import Scripted

BLOG = load_rubric("blog")


def giving(name, value):
    return Judge(name, Scripted(lambda request: scores(request, value)))


def test_a_worked_example():
    def ballot(offset):
        values = {"narrative": 88, "structure": 87, "audienceFit": 88, "accuracy": 86, "aiDetection": 84}
        return {"scores": [{"criterion": name, "score": n + offset} for name, n in values.items()], "overallScore": 1}

    judges = [Judge(str(offset), Scripted(ballot(offset))) for offset in (-3, 1, 2)]
    [result] = panel([Entry("post")], judges, rubric=BLOG).results
    assert [item.contribution for item in result.contributions] == [26.4, 17.4, 17.6, 12.9, 12.6]
    assert (result.overall_score, result.ballots_counted) == (86.9, 3)


def test_totals_that_round_alike_are_joint_winners():
    model = Scripted(
        lambda request: scores(request, 80.001 if "second" in request.user else 80 - 9 * ("third" in request.user))
    )
    result = panel([Entry("first"), Entry("second"), Entry("third")], [Judge("a", model)], rubric=BLOG)
    assert (result.winners, [item.rank for item in result.results]) == ([0, 1], [1, 1, 3])


def test_only_complete_ballots_count_and_without_a_quorum_a_text_is_unscored():
    partial = Judge("partial", Scripted({"scores": [{"criterion": "narrative", "score": 0}]}))
    down = Judge("down", Scripted(ModelError("timeout", "late")))
    [scored] = panel([Entry("t")], [giving("a", 80), giving("b", 60), partial], rubric=BLOG).results
    assert (scored.overall_score, scored.ballots_counted, len(scored.ballots)) == (70, 2, 3)
    lacking = panel([Entry("t")], [giving("a", 80), down, partial], rubric=BLOG)
    assert (lacking.results[0].overall_score, lacking.winners) == (None, [])
    assert panel([Entry("t")], [giving("a", 80), down, partial], rubric=BLOG, quorum=1).winners == [0]


def test_self_judging_is_flagged_or_excluded():
    entries, judges = [Entry("t", author="vain")], [giving("vain", 100), giving("fair", 60)]
    [flagged] = panel(entries, judges, rubric=BLOG).results
    assert (flagged.overall_score, [ballot.self_judged for ballot in flagged.ballots]) == (80, [True, False])
    excluded = panel(entries, judges, rubric=BLOG, exclude_self=True)
    assert (excluded.results[0].overall_score, len(excluded.calls)) == (60, 1)


def test_every_judge_scores_every_text_in_a_bounded_pool():
    together, threads = threading.Barrier(3, timeout=20), set()

    def answer(request):
        threads.add(threading.get_ident())
        together.wait()
        return scores(request, 3)

    result = panel([Entry(text) for text in "xyz"], [Judge(name, Scripted(answer)) for name in "ab"], workers=3)
    assert (len(result.calls), len(threads)) == (6, 3)


def test_one_judge_cannot_vote_twice():
    with pytest.raises(UserError, match="different names"):
        panel([Entry("t")], [giving("a", 1), giving("a", 1)])
