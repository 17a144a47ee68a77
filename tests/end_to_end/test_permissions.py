"""What we hold of the client's permissions is what the client does."""

from pathlib import Path

import pytest

from memory.claude.permissions import ASKS, BY_TOOL, FREELY, way_to_open
from memory.project import find_project
from tests.support.mock_api import ToolCall
from tests.support.server import PLUGIN_TOOL

pytestmark = pytest.mark.outside_program


def read(path):
    return ToolCall("Read", {"file_path": str(path)})


@pytest.mark.parametrize("start", ["root", "sub-folder", "worktree"])
def test_which_notes_claude_opens_without_asking(box, client, start):
    (box.project / "src").mkdir()
    folders = {"root": box.project, "sub-folder": box.project / "src", "worktree": box.worktree()}
    client.folder = folders[start]
    permissions = {"additionalDirectories": ["~/added"], "allow": [f"Read(/{box.home}/allowed/**)"]}
    box.write(box.home / ".claude/settings.json", {"permissions": permissions})
    places = [("project", box.store), ("project", folders["worktree"] / ".memory"), ("auto", box.auto)]
    places += [("private", Path(box.data("add", "A fact")["path"]).parent), ("global", box.state / "memories")]
    places += [("other", box.home / name) for name in ("shelf", "added", "allowed")]
    notes = {str(box.note("note", "A fact", folder=folder)): scope for scope, folder in places}
    refused = [has_failed for _, has_failed in client.call_tools("hello", list(map(read, notes)))]
    project = find_project(str(client.folder))
    assert [way_to_open(path, scope, project, "default") == ASKS for path, scope in notes.items()] == refused
    assert refused[:2] == [start != "root", start != "worktree"]


def test_an_entered_worktree_takes_the_place_of_the_launch_folder(box, client):
    box.note("note", "A fact")
    box.git("add", ".")
    box.git("commit", "-q", "-m", "start")
    worktree = box.project / ".claude/worktrees/trial"
    notes = [str(root / ".memory/note.md") for root in (box.project, worktree)]
    calls = [ToolCall("EnterWorktree", {"name": "trial"}), *map(read, notes)]
    results = client.call_tools("hello", calls, "--allowedTools", "EnterWorktree")
    assert [has_failed for _, has_failed in results] == [False, True, False]
    project = find_project(str(worktree), str(box.project))
    assert [way_to_open(path, "project", project, "default") for path in notes] == [ASKS, FREELY]


def test_our_read_tool_asks_until_the_user_allows_it(box, client):
    path = box.data("add", "A private fact")["path"]

    def way_and_refusal():
        [(_, has_failed)] = client.call_tools("hello", [ToolCall(PLUGIN_TOOL + "read", {"id": path})])
        return way_to_open(path, "private", find_project(str(box.project)), "default"), has_failed

    assert way_and_refusal() == (ASKS, True)
    box.write(box.project / ".claude/settings.local.json", {"permissions": {"allow": [PLUGIN_TOOL + "read"]}})
    assert way_and_refusal() == (BY_TOOL, False)
