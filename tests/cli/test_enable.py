import json
import os

import pytest

from tests.support.mock_api import Raw, keep
from tests.support.sandbox import ROOT, Chat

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
    assert [words in run.stdout for words in ("It sends", "$0.000", "your plan", "a day")] == [True] * 4
    assert [name for name, key in SWITCHES.items() if settings(box)[key]] == [feature]
    assert box.data("disable", feature)["enabled"] is False
    assert saved(box) == before


@pytest.mark.parametrize(
    ("variable", "judge", "is_plugin", "transport"),
    [
        ("", {}, True, "client"),
        ("ANTHROPIC_API_KEY", {}, True, "client"),
        ("MEMORY_RECALL_API_KEY", {}, True, "api"),
        ("MEMORY_RECALL_API_KEY", {"transport": "client"}, True, "client"),
        ("", {"transport": "api"}, True, "api"),
        ("", {"base_url": "http://localhost:1"}, True, "api"),
        ("", {"base_url": "https://gateway.invalid"}, True, None),
        ("ANTHROPIC_API_KEY", {"transport": "client"}, False, "api"),
        ("", {}, False, None),
    ],
)
def test_it_picks_the_transport_that_works_or_changes_nothing(box, variable, judge, is_plugin, transport):
    os.environ[variable or "UNRELATED"] = "made-up"
    before = {"retrieval": {"judge": judge}} if judge else {}
    box.configure(before)
    if not is_plugin:
        box.data("install")
    run = box.cli("enable", "judge", "--json")
    assert (run.code, run.json.get("transport")) == (0 if transport else 1, transport)
    assert transport or "no API key" in run.stderr
    box.data("disable", "judge")
    assert saved(box) == before


def test_a_client_too_old_or_a_disabled_plugin_is_named_and_can_be_overruled(box):
    chat = Chat(box).append({"type": "user", "version": "2.1.286"})
    assert "ran in 2.1.286" in box.cli("enable", "judge").stderr
    assert "may not work yet" in box.cli("enable", "judge", "--transport", "client").stderr
    assert "2.1.287" in warnings(box, "judge")[0]
    chat.append({"type": "user", "version": "2.1.287"})
    assert warnings(box, "judge") == []
    box.write(box.home / ".claude/settings.json", {"enabledPlugins": {"memory-recall@memory-recall": False}})
    assert "not enabled" in warnings(box, "judge")[0]


def test_turning_on_one_feature_reroutes_no_other(box):
    box.configure({"curation": {"auto_capture": True}})
    assert [box.data("enable", name)["transport"] for name in ("judge", "enrich")] == ["client", "api"]
    assert "capture shares the transport" in box.cli("enable", "enrich", "--transport", "client").stderr
    box.data("disable", "enrich")
    assert settings(box)["curation.transport"] == "client"
    box.data("disable", "capture")
    assert "curation" not in saved(box)


def test_a_repository_that_keeps_it_off_is_named_and_a_broken_file_is_left_alone(box):
    box.write(box.store / "config.json", {"retrieval": {"judge": {"enabled": False}}})
    assert str(box.store) in box.cli("enable", "judge").stderr
    box.configure("{broken")
    for command in (("enable", "judge"), ("disable", "judge"), ("config", "unset", "debug")):
        assert (box.cli(*command).code, (box.state / "config.json").read_text()) == (1, "{broken")


def test_unset_returns_one_key_to_its_default_and_removes_a_misspelt_one(box):
    box.configure({"debug": True, "Retrieval": {"Max_Inject": 1, "max_injct": 2}})
    assert box.data("config", "unset", "retrieval.max_inject") == {
        "retrieval.max_inject": {"value": 3, "source": "default"}
    }
    assert box.cli("config", "unset", "retrieval.max_injct").code == 0
    assert "did you mean debug" in box.cli("config", "unset", "debgu").stderr
    assert [box.cli("config", "unset", *key).code for key in ((), ("retrieval",), ("debug", "x"))] == [1, 1, 1]
    assert saved(box) == {"debug": True}


def test_commands_say_how_to_measure_a_judge_on_the_client_and_do_so_with_a_key(box, api):
    box.note("exporter", "The quokka exporter is flaky")
    cases = box.write(box.root / "cases.jsonl", {"id": "one", "prompt": PROMPT, "relevant": ["exporter"]})
    box.data("enable", "judge")
    runs = [box.cli("eval", cases), box.cli("eval", cases, "--judge"), box.cli("why", PROMPT, "--judge")]
    assert [(run.code, run.stderr.count("\n")) for run in runs] == [(0, 1), (1, 1), (1, 1)]
    assert all("set MEMORY_RECALL_API_KEY for this command" in run.stderr for run in runs)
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
    assert ("answered 1 of the last 2" in warning, "the key was refused" in warning) == (True, True)
    box.ask(PROMPT)
    assert (warnings(box, "judge"), "answered 2 of the last 3" in box.cli("doctor").stdout) == ([], True)
    box.ask(PROMPT)
    box.set("retrieval.judge.transport", "client")
    assert warnings(box, "judge") == []
    box.ask(PROMPT)
    assert "passed on no reply" in warnings(box, "judge")[0]


@pytest.mark.parametrize("switch", ["auto_capture", "auto_enrich"])
def test_doctor_warns_only_while_the_automatic_work_can_reach_no_model(box, switch):
    box.configure({"curation": {switch: True}, "retrieval": {"judge": {"transport": "client"}}})
    failed = {"at": "2020-01-01 00:00", "results": {}, "failure": "no API key", "failure_kind": "no key"}
    box.write(box.state / "last-automatic-run.json", failed)
    [warning] = warnings(box, "automatic")
    assert "no API key" in warning
    os.environ["MEMORY_RECALL_API_KEY"] = "made-up"
    assert warnings(box, "automatic") == []
    box.set("curation.transport", "client")
    box.data("install")
    assert "only to the plugin" in warnings(box, "automatic")[0]


def test_disable_reads_the_frozen_record_of_what_enable_replaced(box):
    box.configure({"retrieval": {"judge": {"enabled": True, "transport": "client"}}})
    box.write(box.state / "replaced-transports.json", (ROOT / "tests/formats/replaced-transports-1.json").read_text())
    box.data("disable", "judge")
    assert saved(box) == {}
