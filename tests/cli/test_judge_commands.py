import io
import json

import pytest

from memory.cli.main import main
from tests.support.curator import prefers, scores, verdict
from tests.support.mock_api import Raw, section

TOKEN = "ghp_" + "a1B2c3D4" * 4


@pytest.fixture(autouse=True)
def files(box):
    for name, text in {"a": "plain text", "b": "good text", "c": "dull text", "empty": "\n", "bad.json": "{"}.items():
        box.write(box.project / name, text)


def test_score(box, judged):
    def answer(request):
        reply = scores(request, 7)
        reply["scores"][0]["evidence"] = [{"quote": "invented", "sentiment": "positive"}]
        return reply

    judged.answer(answer)
    arguments = ("judge", "score", "-", "--prompt", "p", "--reference", "b", "--scale", "1-10")
    result = box.data(*arguments, stdin="\ufeffsome\r\ntext password=hunter22")
    assert (result["overall_score"], result["confidence"], len(result["scores"])) == (66.67, 0, 4)
    assert result["usage"] == {"calls": 1, "input_tokens": 100, "output_tokens": 10}
    assert section(judged.requests[0], "response") == "some\ntext password=[redacted]"
    run = box.cli(*arguments, stdin="text")
    for expected in ("7/10", "NOT IN THE TEXT", "not a probability"):
        assert expected in run.stdout
    assert "used 1 call, 100 tokens in and 10 out" in run.stderr


def test_compare(box, judged):
    judged.answer(prefers("good"))
    result = box.data("judge", "compare", "a", "b", "--prompt", "p", "--model", "another-id")
    assert (result["winner"], result["confidence"], result["position_consistency"]["consistent"]) == ("B", 0.9, True)
    assert judged.requests[0].body["model"] == "another-id"
    assert "Winner: B (b)" in box.cli("judge", "compare", "a", "b", "--prompt", "p", "--single-pass").stdout
    assert len(judged.requests) == 3


def test_rank_says_how_many_calls_first_and_has_a_cap(box, judged):
    judged.answer(prefers("good"))
    arguments = ("judge", "rank", "a", "b", "c", "--prompt", "p")
    assert "needs 6 calls" in box.cli(*arguments, "--max-calls", "5").stderr
    assert judged.requests == []
    run = box.cli(*arguments, "--json")
    assert run.stderr.startswith("memory: about to make 6 calls")
    assert run.json["rankings"][0] == {
        "index": 1,
        "wins": 2,
        "losses": 0,
        "ties": 0,
        "failed": 0,
        "win_rate": 1,
        "rank": 1,
    }


def test_rank_prints_what_it_has_when_a_call_fails(box, judged):
    judged.answer(lambda request: Raw(400) if "dull" in request.user else prefers("good")(request))
    run = box.cli("judge", "rank", "a", "b", "c", "--prompt", "p")
    assert run.code == 1
    assert run.stdout.splitlines()[1].split() == ["1", "1.00", "1", "0", "0", "1", "b"]


def test_progress_shows_on_a_terminal(judged, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    judged.answer(prefers("good"))
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    main(["judge", "compare", "a", "b", "--prompt", "p"])
    assert "call 1 of 2\rcall 2 of 2\r" in terminal.getvalue()


def test_a_generated_rubric_is_one_that_rubric_accepts(box, judged):
    judged.answer({"criteria": [{"name": "rigour", "levels": [{"score": 3}]}]}, lambda request: scores(request, 2))
    made = box.cli("judge", "rubric", "--template", "legalAnalysis", "--scale", "1-3", "--strictness", "lenient")
    assert (made.json["domain"], made.json["strictness"]) == ("legal", "lenient")
    box.write(box.project / "rubric.json", "\ufeff" + made.stdout)
    assert box.data("judge", "score", "a", "--prompt", "p", "--rubric", "rubric.json")["overall_score"] == 50
    assert "### rigour (weight 100%)" in box.cli("judge", "rubric", "--from", "rubric.json", "--markdown").stdout


def test_validate_exits_0_only_on_accept_and_takes_an_override(box, judged):
    judged.answer(lambda request: verdict("accept" if section(request, "text") == "good text" else "reject"))
    assert box.data("judge", "validate", "b", "--source", "c")["status"] == "validated"
    batch = box.cli("judge", "validate", "a", "b", "empty", "--source", "c", "--json")
    assert (batch.code, [item["verdict"] for item in batch.json]) == (1, ["reject", "accept", "reject"])
    box.data("judge", "validate", "a", "--source", "c", "--override", "accept", "--by", "maintainer")
    run = box.cli("judge", "validate", "a", "--source", "c", "--rejudge")
    assert (run.code, "Decided by maintainer" in run.stdout, len(judged.requests)) == (0, True, 2)


def test_validate_can_have_a_rejected_text_revised(box, judged):
    judged.answer(verdict("reject", "Too plain."), {"text": "mended"}, verdict())
    result = box.data("judge", "validate", "a", "--source", "c", "--revise")
    assert (result["text"], result["attempts"], result["usage"]["calls"]) == ("mended", 2, 3)
    assert section(judged.requests[1], "objection") == "Too plain."


def test_validate_with_no_key_still_prints_its_verdict(box):
    run = box.cli("judge", "validate", "a", "--source", "c", "--json")
    assert (run.code, run.json["verdict"]) == (1, "low_confidence")
    assert "MEMORY_RECALL_API_KEY" in run.json["cause"]


def test_a_panel_of_two_vendors(box, api):
    box.configure({"models": {"one": {"base_url": api.url}, "two": {"base_url": api.url, "api": "openai"}}})
    api.answer(lambda request: scores(request, 60 + 20 * ("good" in request.user) + 10 * ("chat" in request.path)))
    arguments = (
        "judge",
        "panel",
        "a",
        "b",
        "--model",
        "one",
        "--model",
        "two",
        "--rubric",
        "blog",
        "--author",
        "b=two",
    )
    result = box.data(*arguments)
    assert ([item["overall_score"] for item in result["results"]], result["winners"]) == ([65, 85], [1])
    table = box.cli(*arguments).stdout
    for expected in ("1. b (2 of 2 ballots)", "25.50", "two judged its own text", "Winner: b"):
        assert expected in table
    assert box.data(*arguments, "--exclude-self")["results"][1]["overall_score"] == 80


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("score empty --prompt p", "empty is empty"),
        ("score absent --prompt p", "absent: it cannot be read"),
        ("score a --prompt p --rubric bad.json", "not a usable rubric"),
        ("score a --prompt p --rubric nonesuch", "neither a file nor a preset"),
        ("score a --prompt p", "unreadable"),
        ("compare a b --prompt p", "unreadable"),
        ("compare - - --prompt p", "only one file"),
        ("rank a --prompt p", "at least two"),
        ("rubric", "say what the rubric is for"),
        ("rubric --domain law", "unreadable"),
    ],
)
def test_a_clear_error_and_no_score(box, judged, arguments, cause):
    judged.answer(json.dumps({"score": 5}))
    run = box.cli("judge", *arguments.split(), "--json")
    assert (run.code, run.stdout) == (1, "")
    assert cause in run.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "score secret --prompt § --reference secret --rubric secret.json",
        "compare a secret --prompt § --rubric secret.json",
        "rank a secret --prompt §",
        "panel secret --prompt § --model one --rubric secret.json",
        "rubric --task-type § --description § --domain § --focus §",
        "validate secret --source secret --revise",
    ],
)
def test_no_command_sends_a_secret(box, judged, arguments):
    box.write(box.project / "secret", f"Log in with {TOKEN}")
    box.write(box.project / "secret.json", {"description": TOKEN, "criteria": [{"name": "a", "description": TOKEN}]})
    judged.answer(verdict("reject"))
    box.cli("judge", *arguments.replace("§", TOKEN).split())
    sent = json.dumps([request.body for request in judged.requests])
    assert ("[redacted]" in sent, TOKEN in sent) == (True, False)


def test_a_quote_from_the_redacted_text_is_verified(box, judged):
    def answer(request):
        reply = scores(request, 3)
        reply["scores"][0]["evidence"] = [{"quote": section(request, "response"), "sentiment": "positive"}]
        return reply

    judged.answer(answer)
    [evidence] = box.data("judge", "score", "-", "--prompt", "p", stdin=f"Use {TOKEN} here")["scores"][0]["evidence"]
    assert (evidence["quote"], evidence["verified"]) == ("Use [redacted] here", True)


def test_an_override_is_for_one_text_and_the_check_of_names_sees_what_the_model_cannot(box, judged):
    judged.answer(verdict())
    box.write(box.project / "source", f"We made the bucket {TOKEN} today.")
    arguments = ("judge", "validate", "-", "--source", "source", "--json")
    box.cli(*arguments, "--override", "accept", "--by", "maintainer", stdin=f"The bucket is {TOKEN}.")
    other = box.cli(*arguments, stdin=f"Run `use {TOKEN}x`.").json
    assert other["missing_names"] == ["use [redacted]", "[redacted]"]
    other = box.cli(*arguments, stdin=f"The bucket is {TOKEN}x.").json
    assert (other["verdict"], other["override"]) == ("low_confidence", None)
    assert box.cli(*arguments, stdin=f"It is {TOKEN}.").json["verdict"] == "accept"
    assert TOKEN.encode() not in (box.state / "verdicts.db").read_bytes()


def test_no_key(box):
    run = box.cli("judge", "score", "a", "--prompt", "p")
    assert (run.code, "set MEMORY_RECALL_API_KEY" in run.stderr) == (1, True)
