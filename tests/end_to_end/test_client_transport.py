import os
import sys

import pytest

from tests.support.client import Client
from tests.support.mock_api import STALL, Raw, ToolUse, keep

pytestmark = pytest.mark.outside_program
ON = {"enabled": True, "transport": "client", "timeout_per_call": 2}


def script(client, judges_answer):
    client.api.answer(lambda request: judges_answer(request) if request.candidates else "Done.")


def judge_calls(client):
    return [request for request in client.api.requests if request.candidates]


def last_verdict(box):
    return box.data("why")["judge"]


def test_the_clients_own_model_picks_and_nothing_is_injected_twice(box, client, two_notes):
    box.configure({"retrieval": {"judge": ON}})
    script(client, keep("dashboards"))
    assert client.recalled(two_notes) == ["dashboards"]
    [call] = judge_calls(client)
    assert "haiku" in call.body["model"]
    assert call.body["output_config"]["effort"] == "low"
    assert set(call.candidates) == {"exporter", "dashboards"}
    assert last_verdict(box)["kept"] == ["dashboards"]

    script(client, lambda request: {"keep": []})
    assert client.recalled(two_notes, "--continue") == ["dashboards"]
    assert set(judge_calls(client)[0].candidates) == {"exporter"}
    assert last_verdict(box)["kept"] == []


def test_one_command_turns_it_on_and_it_runs_under_managed_settings(box, client, two_notes):
    client.manage({"env": {"SET_BY_THE_COMPANY": "zq-managed"}})
    assert box.data("enable", "judge")["transport"] == "client"
    script(client, keep("dashboards"))
    assert client.recalled(two_notes) == ["dashboards"]
    assert "answered 1 of the last 1" in box.cli("doctor").stdout

    box.data("disable", "judge")
    client.api.answer(ToolUse("printenv SET_BY_THE_COMPANY"), "Done.")
    request = client.ask(two_notes, "--permission-mode", "default", "--allowedTools", "Bash")
    assert "zq-managed" in request.whole, "the managed settings were not in force"
    assert ("exporter.md" in request.whole, judge_calls(client)) == (True, [])


def test_both_halves_see_the_launch_folders_notes_from_a_nested_repository(box, client, two_notes):
    box.configure({"retrieval": {"judge": ON}})
    box.git("init", "-q", box.project / "nested")
    moves = [ToolUse("cd nested")]
    client.api.answer(lambda r: keep("dashboards")(r) if r.candidates else moves.pop() if moves else "Done.")
    with client.conversation("--permission-mode", "default", "--allowedTools", "Bash") as say:
        say("zzz")
        say(two_notes)
    [transcript] = box.client_folder(box.project).glob("*.jsonl")
    assert f'"cwd":"{box.project}/nested"' in transcript.read_text()
    assert last_verdict(box)["kept"] == ["dashboards"]


@pytest.mark.parametrize(
    ("answer", "cause"), [(STALL, "timeout"), (Raw(400), "gave no answer"), ("I cannot say.", "unreadable")]
)
def test_bm25_answers_when_it_fails(box, client, two_notes, answer, cause):
    box.configure({"retrieval": {"judge": ON}})
    script(client, lambda request: answer)
    assert client.recalled(two_notes) == ["exporter"]
    assert cause in last_verdict(box)["failure"]
    assert box.data("report")["facts"]["median_ms"] > (1900 if answer is STALL else 0)


def test_bm25_answers_in_a_client_too_old_for_modules(box, api, two_notes):
    box.configure({"retrieval": {"judge": ON}})
    old = Client(box, api, "old")
    assert old.recalled(two_notes) == ["exporter"]
    assert judge_calls(old) == []
    assert "2.1.287" in last_verdict(box)["failure"]


def test_the_daily_limit_holds(box, client, two_notes):
    box.configure({"retrieval": {"judge": {**ON, "daily_call_limit": 1}}})
    script(client, keep("dashboards"))
    assert client.recalled(two_notes) == ["dashboards"]
    assert client.recalled(two_notes) == ["exporter"]
    assert judge_calls(client) == []
    assert "daily call limit" in last_verdict(box)["failure"]


def test_the_module_starts_a_process_only_when_opted_in(box, client, two_notes):
    log = box.root / "started"
    spy = box.write(box.root / "bin/python3", f'#!/bin/sh\necho "$@" >> "{log}"\nexec "{sys.executable}" "$@"\n')
    spy.chmod(0o755)
    os.environ["PATH"] = f"{spy.parent}:{os.environ['PATH']}"
    script(client, keep("exporter"))
    assert client.recalled(two_notes) == ["exporter"]
    box.configure({"retrieval": {"judge": {**ON, "enabled": False}}})
    assert client.recalled(two_notes) == ["exporter"]
    assert log.read_text().count("memory.recall.hook") >= 2
    box.configure({"curation": {"auto_capture": False, "transport": "client"}})
    with client.conversation() as say:
        say(two_notes)
        say("thanks")
    assert "launch.py" not in log.read_text()

    box.configure(b'\xef\xbb\xbf{"Retrieval": {"JUDGE": {"Enabled": true, "Transport": "client"}}}\r\n')
    assert client.recalled(two_notes) == ["exporter"]
    assert log.read_text().count("memory.recall.relay") == 1
