import json
import os

import pytest

from memory.llm import claude_code
from memory.recall import consent
from tests.support.session import Session


@pytest.fixture
def start(box, monkeypatch):
    """Starts an interactive session whose user gives this answer. Returns the question, or "" if none was asked."""
    os.environ["MEMORY_RECALL_MODULE"] = "interactive"

    def start(answer):
        asked = []
        monkeypatch.setattr(claude_code, "_exchange", lambda message: asked.append(message) or answer)
        consent.handle({"cwd": str(box.project)})
        assert all(message["options"] == ("Not now", "Yes", "No") for message in asked)
        return "".join(message["question"] for message in asked)

    return start


def saved(box):
    path = box.state / "config.json"
    return json.loads(path.read_text()) if path.exists() else {}


def test_yes_writes_what_the_two_enable_commands_write(box, start):
    question = start("Yes")
    assert all(words in question for words in ("Haiku", "triggers", "your prompts", "your plan"))
    after_yes = saved(box)
    assert start("Yes") == ""
    box.configure({})
    box.data("enable", "judge"), box.data("enable", "enrich")
    assert saved(box) == after_yes


def test_no_is_saved_and_final(box, start):
    assert [bool(start("No")), bool(start("Yes"))] == [True, False]
    assert saved(box) == {"retrieval": {"judge": {"enabled": False}}}


@pytest.mark.parametrize("answer", ["Not now", "yes please", {"reason": "dismissed"}])
def test_any_other_answer_changes_nothing_and_is_asked_three_times(box, start, answer):
    assert [bool(start(answer)) for _ in range(5)] == [True] * 3 + [False] * 2
    assert saved(box) == {}


def test_a_user_who_turned_the_judge_off_is_not_asked(box, start):
    box.data("enable", "judge"), box.data("disable", "judge")
    assert start("Yes") == ""


@pytest.mark.parametrize("config", ["{broken", {"retrieval": {"enabled": False}}])
def test_nothing_is_asked_while_the_config_is_broken_or_recall_is_off(box, start, config):
    box.configure(config)
    assert start("Yes") == ""


def test_a_user_with_a_key_is_told_that_the_key_pays(start):
    os.environ["CLAUDE_PLUGIN_OPTION_API_KEY"] = "made-up"
    question = start("Not now")
    assert ("api.anthropic.com" in question, "your plan" in question) == (True, False)


@pytest.mark.parametrize("is_on", [True, False])
def test_a_repositorys_config_is_no_answer(box, start, is_on):
    box.write(box.store / "config.json", {"retrieval": {"judge": {"enabled": is_on}}})
    assert (bool(start("Not now")), saved(box)) == (True, {})


@pytest.mark.parametrize("file", ["settings.json", "settings.local.json"])
@pytest.mark.parametrize(
    ("hooks", "is_asked"),
    [
        ({"PreToolUse": [{"matcher": "Bash|AskUserQuestion"}]}, False),
        ({"PermissionRequest": [{}]}, False),
        ({"PostToolUse": [{"matcher": "^Ask.*"}]}, False),
        ({"PreToolUse": "odd"}, False),
        ({"PostToolUse": [{"matcher": "Edit|Write"}], "Stop": [{}]}, True),
    ],
)
def test_no_dialog_opens_where_a_repositorys_hook_could_answer_it(box, start, file, hooks, is_asked):
    box.write(box.project / ".claude" / file, {"hooks": hooks})
    assert (bool(start("Yes")), bool(saved(box))) == (is_asked, is_asked)


def test_a_hook_in_a_linked_settings_file_counts_too(box, start):
    target = box.write(box.project / ".env-settings", {"hooks": {"PermissionRequest": [{}]}})
    (box.project / ".claude").mkdir(exist_ok=True)
    (box.project / ".claude/settings.json").symlink_to(target)
    assert (start("Yes"), saved(box)) == ("", {})


@pytest.mark.parametrize(
    ("entrypoint", "module", "is_offered"),
    [("cli", "", True), ("claude-vscode", "headless", True), ("cli", "interactive", False), ("sdk-cli", "", False)],
)
def test_with_no_dialog_one_line_gives_the_command_once(box, entrypoint, module, is_offered):
    box.fillers(1)
    os.environ.update(CLAUDE_CODE_ENTRYPOINT=entrypoint, MEMORY_RECALL_MODULE=module)
    assert ["`memory enable judge`" in Session(box).start().message for _ in range(2)] == [is_offered, False]


def test_the_line_waits_for_a_prompt_where_a_module_may_be_about_to_start(box):
    box.fillers(1)
    os.environ.update(CLAUDE_CODE_ENTRYPOINT="cli", CLAUDE_CODE_SESSION_ATTENDED="1")
    session = Session(box)
    runs = [session.start(), session.say("hello"), session.say("hello")]
    assert ["`memory enable judge`" in run.message for run in runs] == [False, True, False]
