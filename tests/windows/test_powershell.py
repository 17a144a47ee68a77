"""Claude Code's PowerShell tool, which it also offers on other systems."""

import random

import pytest

from memory.notes.triggers import prefix_words, starts_command
from memory.recall.failure import error_lines
from memory.text.shell import commands_in, from_powershell
from tests.support.noise import noise
from tests.support.session import Session


def runs(script, prefix):
    return any(starts_command(prefix_words(prefix), command) for command in commands_in(from_powershell(script)))


@pytest.mark.parametrize(
    "script",
    [
        'Set-Location "C:\\my app\\"; npm publish',
        "cd C:\\app\\; npm publish",
        '& "C:\\Program Files\\nodejs\\npm.cmd" publish',
        "npm test; if ($?) {npm publish}",
        "$packages | ForEach-Object { npm publish $_ }",
        "$result = npm publish 2>&1",
        "npm `\r\n  publish",
        'Write-Host "a `"b`n"; npm publish',
        "git commit -m @'\r\nIt's \"done\r\n'@\r\nnpm publish",
        "# it's ready\nnpm publish",
        "npm --prefix ${env:APP} publish",
    ],
)
def test_a_command_that_runs_is_seen(script):
    assert runs(script, "npm publish")


@pytest.mark.parametrize(
    "script",
    [
        'git commit -m "tidy `npm publish`"',
        'git commit -m "a `"; npm publish"',
        "git commit -m @'\nIt's for\nnpm publish\n'@",
        "Write-Host 'it''s { npm publish }'",
        "<#\nnpm publish\n#>",
    ],
)
def test_a_mention_is_not(script):
    assert not runs(script, "npm publish")


def test_any_text_is_read():
    rng = random.Random(1)
    for _ in range(300):
        marks = rng.choices(["@'\n", "\n'@", '@"\n', "<#", "#>", "$a =", "${", "`"], k=4)
        commands = commands_in(from_powershell("".join(mark + noise(rng, 5) for mark in marks)))
        assert all(command.words or command.outputs for command in commands)


def test_the_hook_blocks_a_script_named_with_backslashes_in_any_case(box):
    box.note("release", "Releases need a signed tag", before="scripts/release.ps1")
    session = Session(box)
    call = session.call("PowerShell", {"command": ".\\scripts\\Release.PS1 -Version 2"})
    assert session.fire("PreToolUse", **call).ids == ["release"]


def test_an_error_is_told_from_its_frame():
    message = "pnpm : The term 'pnpm' is not recognized as the name of a cmdlet, function, script file, or"
    rest = ["operable program. Check the spelling of the name, or if a path was included, verify", "it and try again."]
    frame = [
        "At line:1 char:1",
        "+ pnpm install",
        "+ ~~~~",
        "    + CategoryInfo          : ObjectNotFound: (pnpm:String) [], CommandNotFoundException",
        "    + FullyQualifiedErrorId : CommandNotFoundException",
    ]
    assert error_lines("\r\n".join([message, *rest, *frame]))[0] == message
