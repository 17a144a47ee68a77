import json
import os
import random
import re

import pytest

from memory import __version__
from memory.config import DEFAULTS, load_config, setting_problem
from memory.config_edit import nest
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
    source = "".join(
        path.read_text("utf-8") for path in (ROOT / "memory").rglob("*.py") if "memory/config" not in path.as_posix()
    )
    # It reaches the stores as `Config.exclusions`.
    assert [key for key in DEFAULTS if f'"{key}"' not in source] == ["retrieval.exclude"]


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
        ('{"retrieval": {"judge": {"enabled": true, "base_url": "localhost:1"}}}', "http://"),
        ('{"retrieval": {"judge": {"enabled": true, "baseurl": "http://localhost:1"}}}', "did you mean"),
        ('{"retrieval": {"judge": {"enabled": true, "daily_call_limit": "5"}}}', "whole number"),
        ('{"retrieval": {"max_chars": NaN}}', "whole number"),
        ('{"retrieval": {"judge": {"enabled": true, "model": "m"}}, "models": {"m": {"api": "openai"}}}', "base_url"),
        ('{"retrieval": {"engine": "fts5", "exclude": null}}', "retrieval.engine is not a setting"),
        ('{"retrieval": {"judge": true}}', "retrieval.judge must be an object"),
    ],
    ids=range(11),
)
def test_a_mistake_is_named_and_turns_nothing_on(box, text, cause):
    box.configure(text)
    box.note("ports", "The dev server listens on port 8080")
    run = box.ask("dev server port")
    assert run.ids == ["ports"]
    assert re.search(f"config.json.*{cause}", run.message)
    assert load(box)["retrieval.judge.enabled"] is False


UNUSABLE = {
    "trailing comma": '{"retrieval": {"exclude": [".memory/hr",]}}',
    "line 2 column 1": '{\n// Not for Claude\n"retrieval": {"exclude": [".memory/hr"]}}',
    "not UTF-8": '{"retrieval": {"exclude": [".memory/hr"]}}'.encode("utf-16"),
    "NUL bytes": '{"retrieval": {"exclude": [".memory/hr"]}}'.encode("utf-16-le"),
    "JSON object": '[{"retrieval": {"exclude": [".memory/hr"]}}]',
    "not valid JSON": "[" * 50_000,
    "'retrieval' twice": '{"retrieval": {"exclude": [".memory/hr"]}, "retrieval": {"max_hints": 1}}',
    "'exclude' twice": '{"retrieval": {"exclude": [".memory/hr"], "exclude": []}}',
    "'retrieval.exclude' twice": '{"retrieval": {"Exclude": [".memory/hr"]}, "retrieval.exclude": []}',
    "list of strings": '{"retrieval": {"exclude": ".memory/hr"}}',
    "retrieval.exclude must be": '{"retrieval": {"exclude": [".memory/hr", 1]}}',
    "too many braces": json.dumps({"retrieval": {"exclude": [".memory/hr" + "{,a}" * 30]}}),
    "not closed": '{"retrieval": {"exclude": [".memory/{hr,legal/**"]}}',
    "retrieval must be an object": '{"retrieval": [{"exclude": [".memory/hr"]}]}',
    "retrieval.exlude is not": '{"retrieval": {"exlude": [".memory/hr"]}}',
    "retrieval.exclude_paths is not": '{"retrieval": {"exclude_paths": [".memory/hr"]}}',
    "retreival.exclude is not": '{"retreival": {"exclude": [".memory/hr"]}}',
    "did you mean retrieval.exclude": '{"exclude": [".memory/hr"]}',
}


@pytest.mark.parametrize("cause", UNUSABLE)
@pytest.mark.parametrize("author", ["user", "repository"])
def test_a_config_with_a_mistake_keeps_its_exclusions(box, author, cause):
    box.note("salaries", "The salary bands", folder=box.store / "hr")
    box.note("mine", "My own note", folder=box.auto)
    path = box.write((box.state if author == "user" else box.store) / "config.json", UNUSABLE[cause])
    run = box.cli("list", "--json")
    assert [note["id"] for note in run.json] == ([] if author == "user" else ["mine"])
    assert re.search(f"{re.escape(str(path))}: .*{cause}", run.stderr)
    assert [problem.stops_recall for problem in load(box).problems] == [True]


@pytest.mark.parametrize("glob", [" .memory/hr* ", ".memory/x, .memory/hr*", ".memory/hr, legal"])
@pytest.mark.parametrize("author", ["user", "repository"])
def test_an_exclusion_as_people_type_it(box, author, glob):
    box.note("salaries", "The salary bands", folder=box.store / "hr, legal")
    box.note("ports", "The dev server's port")
    box.write((box.state if author == "user" else box.store) / "config.json", {"retrieval": {"exclude": [glob]}})
    assert [note["id"] for note in box.data("list")] == ["ports"]


def test_an_unreadable_config_injects_nothing_until_it_is_fixed(box):
    box.note("ports", "The dev server listens on port 8080", pinned="true")
    box.configure({})
    assert box.ask("dev server port").ids == ["ports"]
    (box.state / "config.json").unlink()
    (box.state / "config.json").symlink_to(box.home / "dotfiles/moved.json")
    run = box.ask("dev server port")
    assert (run.context, "config.json: it cannot be read" in run.message) == ("", True)
    (box.state / "config.json").unlink()
    assert box.ask("dev server port").ids == ["ports"]


def test_a_worktree_follows_the_main_checkouts_unreadable_config(box):
    box.note("salaries", "The salary bands")
    box.write(box.store / "config.json", "{,}")
    os.chdir(box.worktree())
    assert box.listed() == []


@pytest.mark.parametrize(
    ("settings", "key", "value"),
    [
        ({"retrieval.enabled": "false"}, "retrieval.enabled", False),
        ({"retrieval.enabeld": False}, "retrieval.enabled", False),
        ({"retrieval.enabeld": True}, "retrieval.enabled", True),
        ({"retrieval.moments": False}, "retrieval.moments.command", False),
        ({"retrieval.judge.include_conversation_contxt": False}, "retrieval.judge.include_conversation_context", False),
        ({"retrieval.max_chars": 50_000}, "retrieval.max_chars", 10_000),
        ({"retrieval.max_inject": "0"}, "retrieval.max_inject", 0),
        ({"retrieval.max_inject": "many"}, "retrieval.max_inject", 3),
        ({"retrieval.maxInject": 1}, "retrieval.max_inject", 1),
        ({"retrieval.maxInject": 9}, "retrieval.max_inject", 3),
        ({"retrieval.min_confidence": "0.9"}, "retrieval.min_confidence", 0.9),
    ],
    ids=str,
)
def test_a_mistake_gets_its_safest_reading(box, settings, key, value):
    box.configure(nest(settings))
    assert (load(box)[key], len(load(box).problems)) == (value, 1)


def test_a_repositorys_mistake_loosens_nothing(box):
    box.write(box.store / "config.json", {"retrieval": {"max_inject": "9", "announce": "no", "max_chars": 50_000}})
    assert load(box).values == DEFAULTS


def test_any_json_gives_valid_values(box):
    rng, project = random.Random(7), find_project(str(box.project))
    keys = [*DEFAULTS, "retrieval", "retrieval.judge", "curation", "retrieval.exlude", "", ".", "models.m"]
    values = [
        None,
        True,
        False,
        0,
        -1,
        2.5,
        1e999,
        10**400,
        "",
        "1",
        "NaN",
        "x",
        [],
        [[]],
        ["a"],
        {},
        {"a": {"api": []}},
    ]
    for _ in range(200):
        path = rng.choice([box.state, box.store]) / "config.json"
        box.write(path, {key: rng.choice(values) for key in rng.sample(keys, 3)})
        config = load_config(project)
        assert [problem for item in config.values.items() if (problem := setting_problem(*item))] == []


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
    assert "since a repository" in box.cli("list").stderr


def test_a_repository_that_lists_too_many_stores_is_told_that_only_some_are_ignored(box):
    box.write(box.store / "config.json", {"retrieval": {"stores": [f"docs/{number}" for number in range(40)]}})
    assert len(load(box)["retrieval.stores"]) == 32
    assert "part of retrieval.stores is ignored" in load(box).problems[0]


def test_the_fix_for_a_repository_that_turns_the_judge_on_works(box):
    box.write(box.store / "config.json", ON)
    assert "since a repository" in box.ask("anything").message
    [problem] = load(box).problems
    os.environ["MEMORY_RECALL_API_KEY"] = "made-up-key"
    assert box.cli(*re.search("`memory (.*)`", problem.fix)[1].split()).code == 0
    assert (load(box)["retrieval.judge.enabled"], load(box).problems) == (True, [])


def test_what_a_repository_may_do(box):
    box.configure({"retrieval": {**ON["retrieval"], "stores": ["~/mine"]}})
    wanted = {"retrieval.judge.enabled": False, "retrieval.max_inject": 1, "retrieval.min_confidence": 0.9}
    box.write(box.store / "config.json", nest({**wanted, "retrieval.stores": ["docs/adr"]}))
    assert load(box).values == {**DEFAULTS, **wanted, "retrieval.stores": ["~/mine", "docs/adr"]}
    assert load(box).problems == []
    assert load(box).sources["retrieval.max_inject"] == str(box.store / "config.json")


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


@pytest.mark.parametrize(
    ("typed", "saved"),
    [("a/{b,c}.md, d", ["a/{b,c}.md", "d"]), ("[ab]*.md", ["[ab]*.md"]), ('[ "a,b" ]', ["a,b"]), ("[]", [])],
)
def test_setting_a_list_of_globs(box, typed, saved):
    box.set("retrieval.exclude", typed)
    assert load(box)["retrieval.exclude"] == saved


def test_unset_removes_a_misspelt_section(box):
    box.configure({"retreival": {"exclude": ["a"], "max_hints": 1}, "debug": False})
    assert box.cli("config", "unset", "retreival").code == 0
    assert json.loads((box.state / "config.json").read_text()) == {"debug": False}


def test_a_bad_value_or_a_broken_file_changes_nothing(box):
    assert box.cli("config", "set", "retrieval.max_inject", "many").code == 1
    assert not (box.state / "config.json").exists()
    box.configure("{broken")
    assert "left alone" in box.cli("config", "set", "debug", "true").stderr
    assert (box.state / "config.json").read_text() == "{broken"
