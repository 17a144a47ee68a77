"""Capture and enrichment on Claude Code's own model. The replies are scripted, so this proves the wiring only."""

import os
import sys
import threading

import pytest

from tests.support.curator import curator, draft
from tests.support.mock_api import STALL, section
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.outside_program
FACT = "Invoices are numbered per region and never globally"
OTHER_WORDS = "two customers got duplicate bill references"


@pytest.fixture(autouse=True)
def no_key_in_sight(box):
    """Claude Code needs its made-up key, so a wrapper keeps it from our Python."""
    script = f'#!/bin/sh\nunset ANTHROPIC_API_KEY ANTHROPIC_BASE_URL\nexec "{sys.executable}" "$@"\n'
    wrapper = box.write(box.root / "bin/python3", script)
    wrapper.chmod(0o755)
    os.environ["PATH"] = f"{wrapper.parent}:{os.environ['PATH']}"


def is_ours(request):
    return not request.body.get("tools") and "Section code: " in request.user


def curating(request):
    if not is_ours(request):
        return "Noted."
    if section(request, "note_0"):
        return {"cues": {"invoice-numbers": [OTHER_WORDS]}}
    is_said = "per region" in section(request, "conversation")
    return curator([draft("Invoice numbers", FACT, cues=[])] if is_said else [])(request)


@pytest.mark.parametrize("is_managed", [False, True])
def test_a_fact_is_captured_given_cues_recalled_from_other_words_and_silenced(box, client, is_managed):
    if is_managed:
        client.manage({"cleanupPeriodDays": 20})
    box.fillers(7)
    assert [box.data("enable", name)["transport"] for name in ("capture", "enrich")] == ["client"] * 2
    committed = {path: path.read_bytes() for path in box.store.iterdir()}
    client.api.answer(curating)
    client.ask(f"Remember this. {FACT}.")
    with client.conversation() as say:
        say("hello")
        wait_for(lambda: box.found(OTHER_WORDS) == ["invoice-numbers"], 60)
    calls = list(filter(is_ours, client.api.requests))
    assert "Noted." in section(calls[0], "conversation")
    assert {(call.body["model"], call.body["output_config"]["effort"]) for call in calls} == {
        ("claude-haiku-5-5", "low")
    }
    assert {path: path.read_bytes() for path in box.store.iterdir()} == committed

    assert client.recalled(f"why have {OTHER_WORDS}?") == ["invoice-numbers"]
    assert not any(map(is_ours, client.api.requests))
    box.data("feedback", "invoice-numbers", "--wrong")
    assert "invoice-numbers" not in client.ask(f"{OTHER_WORDS} again").whole
    assert client.recalled("are invoices numbered per region?") == ["invoice-numbers"]


def test_work_that_was_cut_off_is_finished_in_the_next_session_and_delays_no_prompt(box, client):
    box.data("enable", "capture")
    client.api.answer(lambda request: STALL if is_ours(request) else "Noted.")
    client.ask(f"{FACT}.")
    with client.conversation() as say:
        say("hello")
        wait_for(lambda: any(map(is_ours, client.api.requests)), 60)
    assert box.listed() == []

    may_answer, waits = threading.Event(), []

    def delayed(request):
        if is_ours(request):
            waits.append(may_answer.wait(40))
        return curating(request)

    client.api.requests.clear()
    client.api.answer(delayed)
    with client.conversation() as say:
        say("hello")
        wait_for(lambda: any(map(is_ours, client.api.requests)), 60)
        say("thanks")
        may_answer.set()
        wait_for(lambda: box.listed() == ["invoice-numbers"], 60)
    assert set(waits) == {True}
