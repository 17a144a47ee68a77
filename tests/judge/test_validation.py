import sqlite3
from contextlib import closing

import pytest

from memory.judge import ModelError, UserError, VerdictCache, generate_and_validate, validate, validate_batch
from memory.judge.validation import CHECKS, missing_names, named_things
from tests.support.curator import verdict
from tests.support.mock_api import Scripted, section
from tests.support.sandbox import ROOT

SOURCE = "We run pnpm install from tools/setup.sh, with --frozen-lockfile."
TEXT = "Run `pnpm install`, as tools/setup.sh does."
OUTAGE = ModelError("HTTP 529", "overloaded")


@pytest.mark.parametrize(
    ("said", "status"), [("accept", "validated"), ("low_confidence", "pending"), ("reject", "rejected")]
)
def test_verdicts_map_to_statuses(said, status):
    result = validate(TEXT, SOURCE, Scripted(verdict(said, "Because.")))
    assert (result.verdict, result.status, result.reasoning, result.derived_confidence) == (said, status, "Because.", 1)


@pytest.mark.parametrize("check", CHECKS)
def test_a_failed_check_lowers_accept_but_does_not_raise_reject(check):
    lowered = validate(TEXT, SOURCE, Scripted(verdict(**{check: False})))
    assert (lowered.verdict, lowered.judge_verdict) == ("low_confidence", "accept")
    assert validate(TEXT, SOURCE, Scripted(verdict("reject", **{check: False}))).verdict == "reject"


def test_the_plain_check_of_names_overrules_the_model_and_works_without_it():
    text = "Run `npm install`, as tools/setup.sh does."
    for model in (Scripted(verdict()), Scripted(OUTAGE)):
        result = validate(text, SOURCE, model)
        assert (result.verdict, result.missing_names, result.derived_confidence) == (
            "low_confidence",
            ["npm install"],
            0.5,
        )


def test_what_counts_as_a_name():
    text = "See (src/app.ts), /etc/hosts and/or .env, e.g. Node.js v1.2; pass --force.\n```sh\n$ make all\n```\n`a  b`"
    assert named_things(text) == ["make all", "a  b", "src/app.ts", "/etc/hosts", ".env", "--force"]
    assert missing_names(["a  b", "./app.ts", "app.t", "x(1)"], "a\nb src/app.ts x(1)") == ["app.t"]


def test_no_text_and_no_source_cost_no_call():
    model = Scripted(verdict())
    assert (validate(" ", SOURCE, model).verdict, validate(TEXT, "", model).verdict) == ("reject", "low_confidence")
    assert model.requests == []


@pytest.mark.parametrize("failure", [OUTAGE, "prose", {"verdict": "accept"}, verdict("maybe")])
def test_an_outage_is_low_confidence_and_is_judged_again_and_then_cached(failure):
    model = Scripted(failure, verdict())
    first, second, third = (validate(TEXT, SOURCE, model, cache=VerdictCache()) for _ in range(3))
    assert (first.verdict, bool(first.cause)) == ("low_confidence", True)
    assert (second.verdict, second.cached, third.cached, third.calls) == ("accept", False, True, [])
    assert (third.reasoning, third.checks, len(model.requests)) == (second.reasoning, second.checks, 2)
    validate(TEXT, SOURCE + " More.", model, cache=VerdictCache())
    assert len(model.requests) == 3


def test_no_judge_undoes_an_override():
    cache, model = VerdictCache(), Scripted(verdict("reject"))
    validate(TEXT, SOURCE, model, cache=cache)
    cache.override(TEXT, SOURCE, "accept", "maintainer")
    result = validate(TEXT, SOURCE, model, cache=cache, rejudge=True)
    assert (result.status, result.override.by, len(model.requests)) == ("validated", "maintainer", 1)
    assert result.override.at.endswith("+00:00")
    assert cache.second_opinions() == [("reject", "accept")]
    with pytest.raises(UserError):
        cache.override(TEXT, SOURCE, "perhaps", "maintainer")


@pytest.mark.parametrize(("rejections", "attempts", "end"), [(0, 1, "accept"), (2, 3, "accept"), (9, 4, "reject")])
def test_one_attempt_and_three_retries_each_told_the_reason(rejections, attempts, end):
    told = []
    model = Scripted(*(verdict("reject", f"reason {n}") for n in range(rejections)), verdict())
    result = generate_and_validate(lambda reason: told.append(reason) or f"text {len(told)}", SOURCE, model)
    assert told == ["", "reason 0", "reason 1", "reason 2"][:attempts]
    assert (result.text, result.validation.verdict) == (f"text {attempts}", end)


def test_a_failed_generation_is_rejected_with_no_call():
    def generate(reason):
        raise OUTAGE

    model = Scripted(verdict())
    assert (generate_and_validate(generate, SOURCE, model).validation.status, model.requests) == ("rejected", [])


def test_a_batch_keeps_its_order_and_its_other_results():
    model = Scripted(lambda request: OUTAGE if section(request, "text") == "b" else verdict())
    results = validate_batch([(text, SOURCE) for text in ("a", "b", "x" * 200_001, "d")], model, cache=VerdictCache())
    assert [item.status for item in results] == ["validated", "pending", "pending", "validated"]


def test_an_outage_while_judging_again_keeps_the_saved_verdict():
    cache, model = VerdictCache(), Scripted(verdict("reject", "Invented."), OUTAGE)
    validate(TEXT, SOURCE, model, cache=cache)
    assert validate(TEXT, SOURCE, model, cache=cache, rejudge=True).cause == "overloaded"
    saved = cache.get(TEXT, SOURCE)
    assert (saved.verdict, saved.reasoning, saved.cause) == ("reject", "Invented.", "")


def test_judging_again_replaces_the_saved_verdict():
    cache, model = VerdictCache(), Scripted(verdict("reject"), verdict("accept"))
    validate(TEXT, SOURCE, model, cache=cache)
    assert validate(TEXT, SOURCE, model, cache=cache, rejudge=True).verdict == "accept"
    assert cache.get(TEXT, SOURCE).verdict == "accept"


def test_a_first_outage_is_saved_as_pending_with_its_cause():
    cache = VerdictCache()
    validate(TEXT, SOURCE, Scripted(OUTAGE), cache=cache)
    saved = cache.get(TEXT, SOURCE)
    assert (saved.status, saved.cause) == ("pending", "overloaded")


@pytest.mark.parametrize(("text", "share"), [("We install.", 1), ("Use `pnpm`, `yarn` or `bun`.", 0.3333)])
def test_derived_confidence_is_the_share_of_names_found(text, share):
    result = validate(text, SOURCE, Scripted(verdict()))
    assert (result.derived_confidence, len(result.calls)) == (share, 1)


@pytest.mark.parametrize(("version", "rejected"), [(1, None), (2, "reject")])
def test_each_stored_format_opens(box, version, rejected):
    with closing(sqlite3.connect(box.root / "verdicts.db")) as db:
        db.executescript((ROOT / f"tests/formats/verdicts-{version}.sql").read_text())
    cache = VerdictCache(str(box.root / "verdicts.db"))
    saved, other = cache.get("text", "source"), cache.get("another text", "source")
    assert (saved.verdict, saved.judge_verdict, saved.override.by) == ("accept", "reject", "maintainer")
    assert (other and other.verdict) == rejected


def test_a_new_override_of_a_redacted_text_covers_no_text_with_a_secret():
    cache = VerdictCache()
    cache.override("password=[redacted]", SOURCE, "accept", "maintainer")
    assert cache.get("password=hunter22", SOURCE) is None


def test_clearing_leaves_the_overrides_and_no_trace_of_the_reasons(box):
    cache = VerdictCache()
    cache.clear()
    assert not box.state.exists()
    validate(TEXT, SOURCE, Scripted(verdict("reject", "It misquotes Ottoline.")), cache=cache)
    cache.override(TEXT, SOURCE, "accept", "maintainer")
    cache.clear()
    assert cache.get(TEXT, SOURCE).verdict == "accept"
    assert b"Ottoline" not in (box.state / "verdicts.db").read_bytes()
