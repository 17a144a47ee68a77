"""Every hook, the commands and the server, as real processes, with text that no Windows code page holds."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.curator import curator, draft
from tests.support.sandbox import ROOT, Chat, hook_argv, wait_for
from tests.support.server import Server
from tests.support.session import Session

FACT = "Счета нумеруются по регионам → café 🧾"
# Without `-X utf8`, as pip's `memory` starts it.
MEMORY = [sys.executable, str(ROOT / "memory/__main__.py")]


@pytest.fixture
def memory(box):
    def run(*args, stdin="", code=0):
        done = box.run([*MEMORY, *map(str, args)], stdin.encode())
        assert (done.code, "Traceback" in done.stderr) == (code, False), done.stdout + done.stderr
        return done

    return run


def test_every_event_of_a_session(box):
    box.write(box.store / "счета.md", f"\ufeff---\r\ndescription: {FACT}\r\n---\r\n")
    box.note("style", "Answer in British English", pinned="true")
    box.note("schema", "Migrations are never edited", files="db/**/*.sql")
    box.note("release", "Releases need a signed tag", before="git push")
    box.note("pool", "FATAL: sorry, too many clients already means that the test pool leaked")
    box.fillers(12)
    # On a busy machine Wine would use up the second that a hook has for indexing.
    box.data("reindex")
    session = Session(box, processes=True)
    assert session.start().ids == ["style"]
    event = session.event("UserPromptSubmit", prompt="как нумеруются счета по регионам?")
    answer = box.hook(json.dumps(event, ensure_ascii=False).encode())
    assert (answer.paths, FACT in answer.context) == ([box.store / "счета.md"], True)
    assert session.touch("db/2024/add orders.sql").ids == ["schema"]
    assert [session.run("git push").ids, session.run("git push").ids] == [["release"], []]
    assert session.fail("pytest", "FATAL: sorry, too many clients already\r\n").ids == ["pool"]
    _, start, first = session.delegate("проверь, как нумеруются счета по регионам")
    assert (FACT in first.context, start.ids) == (True, ["style"])


def test_the_judge_is_asked(box, judged):
    box.note("invoices", FACT)
    judged.answer({"keep": [0]})
    assert box.ask("как нумеруются счета?").ids == ["invoices"]
    assert FACT in judged.requests[0].user


def test_capture_goes_on_after_the_hook_has_ended(box, judged):
    box.set("curation.auto_capture", "true")
    judged.answer(curator([draft("Invoices", FACT)]))
    chat = Chat(box).turn("user", FACT).turn("assistant", "Noted.")
    box.hook(chat.event(), hook_argv("SessionEnd"))
    wait_for((box.state / "last-automatic-run.json").exists, 90)
    assert [note["description"] for note in box.data("list")] == [FACT]


def test_the_life_of_a_note(box, memory):
    saved = memory("add", "-", "--name", "Счета", "--json", stdin=FACT + "\r\n").json
    assert FACT in memory("search", "счета").stdout
    memory("forget", saved["path"])
    assert box.listed() == []
    memory("restore", "счета")
    assert "регионам" in memory("why", "счета по регионам").stdout
    memory("feedback", "счета", "--wrong", "--prompt", "счета за январь")
    memory("share", "счета")
    assert "Checked 1 file" in memory("check").stdout
    memory("report")
    assert "<html" in (box.state / "report.html").read_text("utf-8")


def test_a_reader_that_has_gone_is_no_error(box):
    box.note("long", "A long note", "A line.\n" * 50_000)
    with subprocess.Popen([*MEMORY, "show", "long"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_demo(memory):
    assert [bool(step["context"]) for step in memory("demo", "--json").json] == [True, True, False, True, True, False]


def test_the_server_takes_windows_line_ends(box):
    call = {"name": "remember", "arguments": {"text": FACT}}
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}, ensure_ascii=False)
    with Server() as server:
        server.send(line.encode() + b"\r")
        reply = server.process.stdout.readline()
        assert (b"\r" in reply, json.loads(reply)["result"]["isError"]) == (False, False)
        assert FACT in server.call("search", query="счета")


def test_install_needs_no_python3(box, memory):
    folders = os.environ["PATH"].split(os.pathsep)
    os.environ["PATH"] = os.pathsep.join(folder for folder in folders if folder.endswith(r"Library\bin"))
    settings = box.write(box.home / ".claude/settings.json", {"enabledPlugins": {"memory-recall@team": True}})
    box.note("invoices", FACT)
    assert f"run `memory install`, which uses {sys.executable}" in memory("doctor", code=1).stdout
    box.write(settings, {"enabledPlugins": {"memory-recall@team": False}})
    memory("install")
    memory("doctor")
    [hook] = json.loads(settings.read_bytes())["hooks"]["UserPromptSubmit"][0]["hooks"]
    assert box.ask("как нумеруются счета по регионам?", argv=[hook["command"], *hook["args"]]).ids == ["invoices"]
    memory("uninstall")
    assert "hooks" not in json.loads(settings.read_bytes())
