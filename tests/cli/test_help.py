import re

import pytest

from memory.cli.main import COMMANDS


@pytest.mark.parametrize("words", [[], ["help"], ["--help"]])
def test_the_help_gives_every_command_one_short_line(box, words):
    run = box.cli(*words)
    listed = re.findall(r"^  (\w+) +[A-Z].*\.$", run.stdout, re.M)
    assert (run.code, sorted(listed)) == (0, sorted(COMMANDS))
    assert listed[:8] == ["add", "edit", "forget", "search", "list", "show", "why", "doctor"]
    assert [line for line in run.stdout.splitlines() if len(line) > 80] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_help_before_a_command_is_that_commands_help(box, command):
    assert box.cli("help", command).stdout.startswith(f"usage: memory {command} ")


@pytest.mark.parametrize(
    ("typed", "advice"),
    [("serach", "`memory search`?"), ("LIST", "`memory list`?"), ("zzz", "--help")],
)
def test_a_mistyped_command_gets_one_line_and_is_not_run(box, typed, advice):
    run = box.cli(typed, "a fact")
    assert (run.code, run.stdout, run.stderr.count("\n"), advice in run.stderr) == (2, "", 1, True)
    assert box.listed() == []


@pytest.mark.parametrize(
    ("words", "usage"),
    [
        (["feedback", "a-note", "wrong"], "--wrong"),
        (["judge", "score", "a", "b", "--prompt", "c"], "memory judge score"),
        (["--json", "list"], "memory COMMAND"),
        (["--"], "memory COMMAND"),
    ],
)
def test_a_stray_word_gets_the_usage_that_applies(box, words, usage):
    run = box.cli(*words)
    assert (run.code, usage in run.stderr) == (2, True)
