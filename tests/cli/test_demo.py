import os

from tests.support.mock_api import keep


def test_it_shows_the_request_the_fallback_and_a_block_with_no_call_and_leaves_nothing(box, api):
    os.environ.update(ANTHROPIC_API_KEY="made-up", ANTHROPIC_BASE_URL=api.url)
    steps = box.data("demo")
    assert [step["message"].removeprefix("memory-recall: ") for step in steps[:4]] == [
        "recalled checkout-clock",
        "recalled orders-migrations",
        "",
        "recalled test-database for this failure",
    ]
    assert "blocked this once for release-steps" in steps[4]["message"]
    assert "] package-manager: (2026-01-20" in steps[5]["request"]
    assert (steps[5]["message"], steps[5]["context"]) == ("", "")
    assert (api.requests, list(box.home.iterdir())) == ([], [])


def test_with_judge_the_model_picks_and_without_a_key_it_says_so(box, api):
    run = box.cli("demo", "--judge")
    assert (run.code, "no API key" in run.stderr) == (1, True)
    os.environ.update(ANTHROPIC_API_KEY="made-up", ANTHROPIC_BASE_URL=api.url)
    api.answer(keep("money"), {"keep": []}, {"keep": []}, keep("package-manager"))
    shown = box.cli("demo", "--judge").stdout
    assert ["recalled money" in shown, "recalled package-manager" in shown, "BM25 answers" in shown] == [
        True,
        True,
        False,
    ]
    assert api.requests[-1].user.splitlines()[0] in shown
