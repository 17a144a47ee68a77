import json
import os

import pytest

from memory.claude import install
from tests.support.mock_api import Raw, keep
from tests.support.sandbox import ROOT

PROMPT = "why is the quokka exporter flaky"
SWITCHES = {"judge": "retrieval.judge.enabled", "capture": "curation.auto_capture", "enrich": "curation.auto_enrich"}


def settings(box):
    return {key: entry["value"] for key, entry in box.data("config").items()}


def saved(box):
    return json.loads((box.state / "config.json").read_text())


def warnings(box, name, *flags):
    checks = box.cli("doctor", "--json", *flags).json["checks"]
    return [f"{each['detail']} {each['fix']}" for each in checks if each["name"] == name and each["status"] != "ok"]


@pytest.mark.parametrize("feature", SWITCHES)
@pytest.mark.parametrize("before", [{}, {"retrieval": {"max_inject": 2, "judge": {"transport": "client"}}}])
def test_enable_says_what_it_sends_and_costs_and_disable_undoes_it(box, feature, before):
    box.configure(before)
    for _ in range(2):
        run = box.cli("enable", feature)
    assert [words in run.stdout for words in ("It sends", "$0.00", "your plan", "a day")] == [True] * 4
    assert [name for name, key in SWITCHES.items() if settings(box)[key]] == [feature]
    assert box.data("disable", feature)["enabled"] is False
    assert saved(box) == before


def test_a_repository_that_keeps_it_off_is_named_and_a_broken_file_is_left_alone(box):
    box.write(box.store / "config.json", {"retrieval": {"judge": {"enabled": False}}})
    assert str(box.store) in box.cli("enable", "judge").stderr
    box.configure("{broken")
    for command in (("enable", "judge"), ("disable", "judge"), ("config", "unset", "debug")):
        assert (box.cli(*command).code, (box.state / "config.json").read_text()) == (1, "{broken")


def test_unset_returns_one_key_to_its_default_and_removes_a_misspelt_one(box):
    box.configure({"debug": True, "Retrieval": {"Max_Inject": 1, "max_injct": 2}})
    assert box.cli("config", "unset", "retrieval.max_injct").code == 0
    assert box.data("config", "unset", "retrieval.max_inject") == {
        "retrieval.max_inject": {"value": 3, "source": "default"}
    }
    assert "did you mean debug" in box.cli("config", "unset", "debgu").stderr
    assert [box.cli("config", "unset", *key).code for key in ((), ("retrieval",), ("debug", "x"))] == [1, 1, 1]
    assert saved(box) == {"debug": True}


def test_commands_say_how_to_measure_a_judge_on_the_client_and_do_so_with_a_key(box, api):
    box.note("exporter", "The quokka exporter is flaky")
    cases = box.write(box.root / "cases.jsonl", {"id": "one", "prompt": PROMPT, "relevant": ["exporter"]})
    box.data("enable", "judge")
    runs = [box.cli("eval", cases), box.cli("eval", cases, "--judge"), box.cli("why", PROMPT, "--judge")]
    assert [(run.code, run.stderr.count("\n")) for run in runs] == [(0, 1), (1, 1), (1, 1)]
    assert all("set MEMORY_RECALL_API_KEY" in run.stderr for run in runs)
    assert "judge off" in runs[0].stdout
    assert "send a prompt in Claude Code" in warnings(box, "judge", "--call")[0]

    os.environ.update(ANTHROPIC_API_KEY="made-up", ANTHROPIC_BASE_URL=api.url)
    api.answer(keep("exporter"))
    assert (box.data("eval", cases)["judge"], len(api.requests)) == (True, 1)


def test_doctor_says_whether_the_judge_answers_now(box, judged):
    box.note("exporter", "The quokka exporter is flaky")
    assert "not asked" in box.cli("doctor").stdout
    judged.answer(keep("exporter"), Raw(401), keep("exporter"), Raw(401))
    box.ask(PROMPT), box.ask(PROMPT)
    [warning] = warnings(box, "judge")
    assert ("answered 1 of the last 2" in warning, "HTTP 401 from 127.0.0.1" in warning) == (True, True)
    box.ask(PROMPT)
    assert (warnings(box, "judge"), "answered 2 of the last 3" in box.cli("doctor").stdout) == ([], True)
    box.ask(PROMPT)
    box.set("retrieval.judge.transport", "client")
    assert warnings(box, "judge") == []
    box.ask(PROMPT)
    assert "out of reach" in warnings(box, "judge")[0]


@pytest.mark.parametrize(
    ("variable", "judge", "is_plugin", "transport", "problem"),
    [
        ("", {}, True, "client", ""),
        ("ANTHROPIC_API_KEY", {}, True, "client", ""),
        ("MEMORY_RECALL_API_KEY", {}, True, "api", ""),
        ("MEMORY_RECALL_API_KEY", {"transport": "client"}, True, "client", ""),
        ("", {"transport": "api"}, True, "api", "no API key"),
        ("", {"base_url": "http://localhost:1"}, True, "api", ""),
        ("", {"base_url": "https://gateway.invalid"}, True, "api", "no API key"),
        ("ANTHROPIC_API_KEY", {}, False, "api", ""),
        ("ANTHROPIC_API_KEY", {"transport": "client"}, False, "client", "not enabled"),
        ("", {}, False, "api", "not enabled, and there is no API key"),
    ],
)
def test_enable_writes_one_key_and_says_which_transport_results(box, variable, judge, is_plugin, transport, problem):
    os.environ[variable or "UNRELATED"] = "made-up"
    box.configure({"retrieval": {"judge": judge}})
    box.write(box.home / ".claude/settings.json", {"enabledPlugins": {"memory-recall@memory-recall": is_plugin}})
    run = box.cli("enable", "judge", "--json")
    assert (run.json["transport"], bool(run.stderr), problem in run.stderr) == (transport, bool(problem), True)
    assert saved(box) == {"retrieval": {"judge": {**judge, "enabled": True}}}
    assert [problem in warning for warning in warnings(box, "judge")] == ([True] if problem else [])


def test_a_claude_code_too_old_for_modules_is_named_until_it_is_updated(box, monkeypatch):
    monkeypatch.setattr(install, "version_on_path", lambda: (2, 1, 286))
    assert "yours is 2.1.286" in box.cli("enable", "judge").stderr
    assert "`claude update`" in warnings(box, "judge")[0]
    monkeypatch.setattr(install, "version_on_path", lambda: (2, 1, 287))
    assert warnings(box, "judge") == []


def test_a_transport_given_for_one_feature_is_announced_for_the_other_and_outlasts_disable(box):
    box.configure({"curation": {"auto_capture": True}})
    assert "capture shares the transport" in box.cli("enable", "enrich", "--transport", "client").stderr
    box.data("disable", "enrich")
    assert saved(box) == {"curation": {"auto_capture": True, "transport": "client"}}


def test_a_transport_that_an_earlier_enable_fixed_stays_until_it_is_unset(box):
    box.configure({"retrieval": {"judge": {"enabled": True, "transport": "client"}}})
    box.write(box.state / "replaced-transports.json", (ROOT / "tests/formats/replaced-transports-1.json").read_text())
    os.environ["MEMORY_RECALL_API_KEY"] = "made-up"
    assert "on your plan" in box.cli("doctor").stdout
    box.data("config", "unset", "retrieval.judge.transport")
    assert "with the key in MEMORY_RECALL_API_KEY" in box.cli("doctor").stdout


def test_disable_names_what_still_calls_a_model(box):
    box.configure({"retrieval": {"judge": {"enabled": True}}, "curation": {"auto_enrich": True}})
    assert "`memory disable enrich`" in box.cli("disable", "judge").stdout
    assert "memory disable" not in box.cli("disable", "enrich").stdout


def test_doctor_trusts_a_key_that_only_the_hook_has(box, api):
    box.note("exporter", "The quokka exporter is flaky")
    box.configure({"retrieval": {"judge": {"enabled": True, "base_url": api.url}}})
    api.answer(keep("exporter"))
    box.ask(PROMPT)
    box.configure({"retrieval": {"judge": {"enabled": True, "transport": "api"}}})
    assert (warnings(box, "judge"), "this command cannot see" in box.cli("doctor").stdout) == ([], True)
