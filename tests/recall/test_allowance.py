import pytest

from memory.llm.model import ModelError
from memory.recall import allowance
from memory.recall.activity import Activity


@pytest.fixture
def clock(monkeypatch):
    now = [2_000_000_000.0]
    monkeypatch.setattr(allowance.time, "time", lambda: now[0])
    return now


def minutes_until_allowed(calls, clock):
    for minutes in range(100):
        try:
            calls.require(spend=False)
            return minutes
        except ModelError as error:
            assert error.kind == "paused"
            clock[0] += 60
    return None


def test_the_third_failure_starts_a_pause_which_doubles_up_to_an_hour(clock):
    calls = allowance.Allowance(Activity(), "route", 10)
    seen = [(calls.failed("down"), minutes_until_allowed(calls, clock)) for _ in range(30)]
    assert seen == [(False, 0), (False, 0), (True, 5), (True, 10), (True, 20), (True, 40), *[(True, 60)] * 24]


def test_a_success_starts_the_count_again_and_other_routes_are_not_paused(clock):
    calls, other = (allowance.Allowance(Activity(), route, 10) for route in ("one", "other"))
    for _ in range(5):
        calls.failed("down")
    assert minutes_until_allowed(other, clock) == 0
    calls.succeeded()
    assert [calls.failed("down") for _ in range(3)] == [False, False, True]
    assert minutes_until_allowed(calls, clock) == 5


def test_a_clock_that_was_set_back_does_not_pause_for_days(clock):
    calls = allowance.Allowance(Activity(), "route", 10)
    for _ in range(3):
        calls.failed("down")
    clock[0] -= 86400
    assert minutes_until_allowed(calls, clock) == 0
