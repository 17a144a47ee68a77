"""A hint says so when opening its file would cost the user a permission prompt."""

import re

import pytest

from tests.support.sandbox import Chat
from tests.support.server import PLUGIN_TOOL

PROMPT = "sketch a quokka mascot for the exporter team's party"
FACT = "The quokka exporter is flaky without a warm cache"


def way(box, **fields):
    context = box.hook(Chat(box).event(prompt=PROMPT, **fields)).context
    [attributes] = re.findall("<memory-hint (.*?)>", context)
    found = "".join(re.findall('open="(.*?)"', attributes))
    assert re.findall('With open="(.*?)"', context) == ([found] if found else [])
    return found


@pytest.mark.parametrize(
    ("permissions", "expected"),
    [
        ({}, "asks"),
        ({"additionalDirectories": ["~/.claude/memory-recall/memories"]}, ""),
        ({"additionalDirectories": ["~/.claude/memory"]}, "asks"),
        ({"allow": ["Read(~/.claude/**)"]}, ""),
        ({"allow": ["Read"]}, ""),
        ({"allow": ["Read(/**)", "Read(./**)", PLUGIN_TOOL + "search"]}, "asks"),
        ({"allow": [PLUGIN_TOOL + "read"]}, "tool"),
        ({"allow": ["mcp__memory-recall"]}, "tool"),
        ({"allow": "Read", "additionalDirectories": [None, "\0"]}, "asks"),
        ([], "asks"),
    ],
)
def test_a_global_note_under_the_users_settings(box, permissions, expected):
    box.note("exporter", FACT, folder=box.state / "memories")
    box.write(box.home / ".claude/settings.json", {"permissions": permissions})
    assert way(box) == expected


def test_settings_that_link_out_of_the_repository_are_not_read(box):
    box.note("exporter", FACT, folder=box.state / "memories")
    (box.project / ".claude").mkdir(exist_ok=True)
    elsewhere = box.write(box.home / "other.json", {"permissions": {"allow": ["Read"]}})
    (box.project / ".claude/settings.local.json").symlink_to(elsewhere)
    assert way(box) == "asks"


def test_a_mode_that_reads_anywhere_needs_no_mark(box):
    box.note("exporter", FACT, folder=box.state / "memories")
    assert [way(box, permission_mode=mode) for mode in ("acceptEdits", "auto")] == ["asks", ""]


def test_a_hint_that_stands_alone_has_more_of_its_description(box):
    description = FACT + ", " + "and so it is " * 15 + "to the end"
    note = box.note("exporter", description)
    assert "to the end" not in box.ask(PROMPT).context
    note.unlink()
    box.note("exporter", description, folder=box.state / "memories")
    assert "to the end</memory-hint>" in box.ask(PROMPT).context


def test_doctor_names_the_rule_that_opens_them(box):
    box.note("exporter", FACT)
    assert PLUGIN_TOOL not in box.cli("doctor").stdout
    box.data("add", "A private note")
    assert f'"{PLUGIN_TOOL}read"' in box.cli("doctor").stdout
    box.write(box.home / ".claude/settings.json", {"permissions": {"allow": [PLUGIN_TOOL + "read"]}})
    assert PLUGIN_TOOL not in box.cli("doctor").stdout
