import pytest

from memory.activity import open_activity
from memory.llm import limits
from memory.llm.model import ModelError


@pytest.fixture
def clock(monkeypatch):
    now = [2_000_000_000.0]
    monkeypatch.setattr(limits.time, "time", lambda: now[0])
    return now


def minutes_until_allowed(calls, clock):
    for minutes in range(100):
        try:
            calls.spend()
            return minutes
        except ModelError as error:
            assert error.kind == "paused"
            clock[0] += 60
    return None


def test_the_third_failure_starts_a_pause_which_doubles_up_to_an_hour(clock):
    calls = limits.Allowance(open_activity(1), "route", 1000)
    seen = [(calls.record_failure("down"), minutes_until_allowed(calls, clock)) for _ in range(30)]
    assert seen == [(False, 0), (False, 0), (True, 5), (True, 10), (True, 20), (True, 40), *[(True, 60)] * 24]


def test_a_success_starts_the_count_again_and_other_routes_are_not_paused(clock):
    calls, other = (limits.Allowance(open_activity(1), route, 1000) for route in ("one", "other"))
    for _ in range(5):
        calls.record_failure("down")
    assert minutes_until_allowed(other, clock) == 0
    calls.record_success()
    assert [calls.record_failure("down") for _ in range(3)] == [False, False, True]
    assert minutes_until_allowed(calls, clock) == 5


def test_a_clock_that_was_set_back_does_not_pause_for_days(clock):
    calls = limits.Allowance(open_activity(1), "route", 1000)
    for _ in range(3):
        calls.record_failure("down")
    clock[0] -= 86400
    assert minutes_until_allowed(calls, clock) == 0
