"""Each trigger in the real client, judged by what the endpoint receives."""

import pytest

from tests.support.client import Client
from tests.support.mock_api import ToolCall, ToolUse

pytestmark = pytest.mark.outside_program
ALLOWED = ("--permission-mode", "default", "--allowedTools", "Bash", "Agent")
ERROR = "Error: lock timeout exceeded on ledger partition, vacuum worker stalled"


@pytest.fixture(autouse=True)
def notes(box):
    box.fillers(30)
    box.note("vacuum", "Lock timeout exceeded on a ledger partition means a stalled vacuum worker", "RESTART-IT")
    box.note("schema", "Schemas are generated", "EDIT-THE-MODEL", files="db/*.sql")
    box.note("stamp", "Stamps are signed", "SIGN-IT-FIRST", before="touch stamp")


def test_a_failure_and_a_file(box, client):
    script = box.write(box.project / "migrate.sh", f"echo '{ERROR}'; exit 3")
    read = ToolCall("Read", {"file_path": str(box.write(box.project / "db/a.sql", "select 1"))})
    client.api.answer(*[ToolUse(f"sh {script.name}")] * 2, read, read, "Done.")
    client.ask("go", *ALLOWED)
    counts = [(each.whole.count("RESTART-IT"), each.whole.count("EDIT-THE-MODEL")) for each in client.api.requests]
    assert counts == [(0, 0), (1, 0), (1, 0), (1, 1), (1, 1)]


@pytest.mark.parametrize("version", ["current", "old"])
def test_a_blocked_command_does_not_run_until_it_is_retried(box, api, version):
    client, stamp, states = Client(box, api, version), box.project / "stamp", []

    def retry(request):
        states.append((stamp.exists(), request.whole.count("SIGN-IT-FIRST")))
        return ToolUse("true && touch stamp")

    client.api.answer(ToolUse("true"), retry, retry, "Done.")
    assert client.ask("go", *ALLOWED).whole.count("SIGN-IT-FIRST") == 1
    assert (states, stamp.exists()) == ([(False, 0), (False, 1)], True)


def test_an_edit_is_blocked_for_avoided_text_and_output_brings_its_note(box, client):
    box.note("logging", "Use the logger", "NO-PRINTS", avoid="print_debug")
    box.note("disk", "Prune old layers", "PRUNE-THEM", errors="no space left")
    box.write(box.project / "build.sh", "echo 'write failed: no space left'; exit 1")
    write = ToolCall("Write", {"file_path": str(box.project / "a.py"), "content": "print_debug(1)"})
    client.api.answer(write, ToolUse("sh build.sh | tail -1"), "Done.")
    last = client.ask("go", *ALLOWED, "Write").whole
    assert (last.count("NO-PRINTS"), last.count("PRUNE-THEM"), (box.project / "a.py").exists()) == (1, 1, False)


def test_a_pinned_note_at_the_start_and_after_compaction(box, client):
    box.note("tone", "Write plainly", pinned="true")
    assert client.recalled("hello") == client.recalled("write plainly", "--continue") == ["tone"]
    client.run("-p", "/compact", "--continue", *client.flags)
    assert client.recalled("write plainly", "--continue") == ["tone"]


def test_a_subagent_gets_its_notes_once(box, client):
    box.note("tone", "Write plainly", "NO-JARGON", pinned="true")
    box.write(box.project / "migrate.sh", f"echo '{ERROR}'; exit 3")
    task = "Find why the vacuum worker stalled with a lock timeout on the ledger partition."
    delegation = ToolCall("Agent", {"description": "Look", "prompt": task, "subagent_type": "general-purpose"})
    parent, child = [delegation], [ToolUse("sh migrate.sh")]

    def answer(request):
        script = child if task in request.whole else parent
        return script.pop() if script else "Done."

    client.api.answer(answer)
    client.ask("go", *ALLOWED)
    last = [request.whole for request in client.api.requests if task in request.whole][-1]
    assert (last.count("RESTART-IT"), last.count("NO-JARGON"), ERROR in last) == (1, 1, True)


def test_cues_are_asked_for_once_and_count_where_the_client_puts_them(box, client):
    def save(cues=""):
        text = f"---\nname: kiosk\ndescription: Thumbnails stay PNG\n{cues}---\n\nThe kiosk cannot show WebP.\n"
        return ToolCall("Write", {"file_path": str(box.auto / "kiosk.md"), "content": text})

    client.api.answer(save(), save(), save("cues: [pictures are blank in the lobby]\nbefore: make images\n"), "Done.")
    client.ask("go", *ALLOWED)
    assert [each.whole.count("`cues`") for each in client.api.requests] == [0, 1, 1, 1]
    assert (box.found("blank pictures"), box.data("show", "kiosk")["before"]) == (["kiosk"], ["make images"])
