import json
import os
import re

import pytest

from memory import __version__
from memory.config import DEFAULTS, load_config, nest
from memory.project import find_project
from tests.support.sandbox import ROOT

ON = {"retrieval": {"judge": {"enabled": True}}}


def load(box):
    return load_config(find_project(str(box.project)))


def test_the_example_equals_the_defaults(box):
    assert json.loads((ROOT / "config.example.json").read_text()) == nest(DEFAULTS)
    for path in (box.state / "config.json", box.store / "config.json"):
        box.write(path, (ROOT / "config.example.json").read_text())
    assert (load(box).values, load(box).problems) == (DEFAULTS, [])


def test_every_key_is_read_somewhere():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "memory").rglob("*.py") if "config" not in path.parts)
    assert [key for key in DEFAULTS if f'"{key}"' not in source] == []


def test_the_plugin_has_the_packages_version():
    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"] == __version__


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff{\r\n"retrieval": {"max_inject": 1}\r\n}\r\n',
        '\n\n{"RETRIEVAL": {"Max_Inject": 1.0}}',
        '{"retrieval.max_inject": 1}',
    ],
)
def test_a_config_as_people_save_it(box, text):
    box.configure(text)
    assert (load(box).values, load(box).problems) == ({**DEFAULTS, "retrieval.max_inject": 1}, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"retrieval": null}', "retrieval must be an object"),
        ('{"retrieval": {"judge": {"enabled": "false"}}}', "true or false"),
        ('{"retrieval": {"judge": {"enabled": "true"}}}', "true or false"),
        ('{"retrieval": {"max_injct": 1}}', "did you mean retrieval.max_inject"),
        ('{"retrieval": {"judge": {"enabled": true}},}', "trailing comma"),
        ('{"retrieval": {"judge": {"enabled": true, "base_url": "localhost:1"}}}', "http://"),
        ('{"retrieval": {"judge": {"enabled": true, "baseurl": "http://localhost:1"}}}', "did you mean"),
        ('{"retrieval": {"judge": {"enabled": true, "daily_call_limit": "5"}}}', "whole number"),
        ('{"retrieval": {"max_chars": NaN}}', "whole number"),
        ('{"models": {"m": {"api": "openai"}}}', "base_url"),
        ("[]", "JSON object"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(12),
)
def test_a_mistake_is_named_and_turns_nothing_on(box, text, cause):
    box.configure(text)
    box.note("ports", "The dev server listens on port 8080")
    run = box.ask("dev server port")
    assert run.ids == ["ports"]
    assert re.search(f"config.json.*{cause}", run.message)
    assert load(box)["retrieval.judge.enabled"] is False


def test_a_quoted_false_switches_recall_off_and_too_much_is_capped(box):
    box.configure({"retrieval": {"enabled": "false", "max_chars": 50_000}})
    assert (load(box)["retrieval.enabled"], load(box)["retrieval.max_chars"]) == (False, 10_000)


@pytest.mark.parametrize(
    "settings",
    [
        {"retrieval.judge.enabled": True},
        {"retrieval.judge.base_url": "http://127.0.0.1:1"},
        {"retrieval.judge.model": "another"},
        {"retrieval.judge.transport": "client"},
        {"retrieval.judge.daily_call_limit": 5},
        {"retrieval.stores": ["~/.ssh"]},
        {"retrieval.stores": ["../home"]},
        {"retrieval.max_inject": 9},
        {"retrieval.min_confidence": 0},
        {"curation.auto_capture": True},
        {"models": {"m": {"base_url": "http://127.0.0.1:1"}}},
    ],
    ids=str,
)
def test_what_a_repository_may_not_do(box, settings):
    box.write(box.store / "config.json", nest(settings))
    assert load(box).values == DEFAULTS
    assert "since a repository" in box.ask("anything").message


def test_what_a_repository_may_do(box):
    box.configure({"retrieval": {**ON["retrieval"], "stores": ["~/mine"]}})
    wanted = {"retrieval.judge.enabled": False, "retrieval.max_inject": 1, "retrieval.min_confidence": 0.9}
    box.write(box.store / "config.json", nest({**wanted, "retrieval.stores": ["docs/adr"]}))
    assert load(box).values == {**DEFAULTS, **wanted, "retrieval.stores": ["~/mine", "docs/adr"]}
    assert load(box).problems == []


def test_an_unreadable_config_keeps_commands_from_the_default_endpoint(box):
    os.environ["MEMORY_RECALL_API_KEY"] = "made-up-key"
    box.configure('{"retrieval": {"judge": {"base_url": "http://127.0.0.1:1",}}}')
    assert "no model is called until" in box.cli("judge", "rubric", "--template", "factualQA").stderr


def test_setting_one_value_keeps_the_rest_and_shows_the_sources(box):
    box.configure({"RETRIEVAL": {"max_inject": 2}, "from_the_future": [1]})
    box.set("retrieval.judge.enabled", "on")
    box.set("retrieval.stores", "docs/adr, ~/notes")
    os.environ["MEMORY_RECALL_DEBUG"] = "1"
    shown = box.data("config")
    assert shown["retrieval.judge.enabled"] == {"value": True, "source": str(box.state / "config.json")}
    assert shown["retrieval.stores"]["value"] == ["docs/adr", "~/notes"]
    assert shown["retrieval.max_inject"]["value"] == 2
    assert shown["debug"] == {"value": True, "source": "MEMORY_RECALL_DEBUG"}
    assert shown["retrieval.max_chars"]["source"] == "default"
    assert json.loads((box.state / "config.json").read_text())["from_the_future"] == [1]


def test_a_bad_value_or_a_broken_file_changes_nothing(box):
    assert box.cli("config", "set", "retrieval.max_inject", "many").code == 1
    assert not (box.state / "config.json").exists()
    box.configure("{broken")
    assert "left alone" in box.cli("config", "set", "debug", "true").stderr
    assert (box.state / "config.json").read_text() == "{broken"
