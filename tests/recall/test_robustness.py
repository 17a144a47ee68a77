"""Bad input and broken surroundings, met through the real hook process."""

import json
import os
import resource
import shutil
import sys

import pytest

from tests.support.client import copy_of_plugin
from tests.support.sandbox import OUTER_ENVIRONMENT, ROOT, Chat, hook_argv

PROMPT = "why is the quokka exporter flaky"


@pytest.fixture(autouse=True)
def note(box):
    return box.note("exporter", "The quokka exporter is flaky without a warm cache", "Warm it first.")


def capped(**limits):
    def apply():
        for name, value in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))

    return {"preexec_fn": apply}


def after(code):
    """The hook's command, run after some sabotage."""
    argv = hook_argv()
    argv[-3] = f"{code}\n{argv[-3]}"
    return argv


@pytest.mark.parametrize("stdin", [b"", b"{", b"[]", b"\xff\xfe", b"[" * 100_000], ids=range(5))
def test_bad_input(box, stdin):
    run = box.hook(stdin)
    assert run.stdout == ""
    assert "skipped the hook's input" in run.stderr


@pytest.mark.parametrize("value", [None, 3, [], {"a": 1}, "", "/nowhere", "\ud83d"])
def test_odd_fields(box, value):
    assert box.hook({"prompt": value}).stdout == ""
    assert box.hook({"prompt": PROMPT, "session_id": value, "transcript_path": value}).ids == ["exporter"]


@pytest.mark.parametrize(
    ("sabotage", "cause"),
    [
        ("import sys; sys.modules['sqlite3'] = None", "sqlite3"),
        ("import sys; sys.version_info = (3, 8, 0)", "Python 3.9 or later"),
        ("import time; time.perf_counter = None", "TypeError"),
        (
            "import sqlite3, functools\n"
            "class Without(sqlite3.Connection):\n"
            "    def execute(self, sql, *args): return super().execute(sql.replace('fts5', 'absent'), *args)\n"
            "sqlite3.connect = functools.partial(sqlite3.connect, factory=Without)",
            "without FTS5",
        ),
    ],
    ids=["no sqlite3", "old Python", "a bug", "no FTS5"],
)
def test_a_broken_dependency_or_a_bug_gets_one_notice(box, sabotage, cause):
    first, second = (box.ask(PROMPT, argv=after(sabotage)) for _ in range(2))
    assert cause in first.message
    assert second.stdout == ""
    assert cause in second.stderr


@pytest.mark.parametrize(
    ("sabotage", "cause"),
    [
        ("import sys; sys.modules['ssl'] = None", "cannot make HTTPS"),
        ("import threading; del threading.Thread", "Error"),
    ],
)
def test_a_broken_dependency_of_the_judge_leaves_bm25_working(box, judged, sabotage, cause):
    run = box.ask(PROMPT, argv=after(sabotage))
    assert (run.ids, cause in run.stderr, judged.requests) == (["exporter"], True, [])


@pytest.mark.outside_program
def test_a_really_old_python(box):
    python = OUTER_ENVIRONMENT.get("MEMORY_TEST_OLD_PYTHON") or pytest.skip("no Python older than 3.9 was found")
    assert "Python 3.9 or later" in box.ask(PROMPT, argv=hook_argv(python=python)).message
    assert "Python 3.9 or later" in box.run([python, "-I", str(ROOT / "memory/__main__.py")]).stderr


@pytest.mark.parametrize("event", ["UserPromptSubmit", "SessionEnd"])
def test_our_files_are_gone(box, event):
    plugin = copy_of_plugin(box.root / "plugin")
    shutil.rmtree(plugin / "memory")
    assert "missing or broken" in box.hook({"prompt": PROMPT}, hook_argv(event, plugin)).stderr


def test_a_project_cannot_plant_modules(box):
    for name in ("json.py", "memory/__init__.py"):
        box.write(box.project / name, "raise SystemExit(2)")
    assert box.ask(PROMPT, env={**os.environ, "PYTHONPATH": "."}).ids == ["exporter"]


@pytest.mark.parametrize("locale", ["C", "en_US.CP1252"])
def test_any_locale(box, note, locale):
    project = box.root / "проект à moi"
    path = box.note("été", "检索系统 café", folder=project / ".memory")
    event = json.dumps({"prompt": "检索系统", "cwd": str(project)}, ensure_ascii=False).encode()
    environment = {**os.environ, "LC_ALL": locale, "PYTHONIOENCODING": "cp1252"}
    run = box.hook(event, env=environment)
    assert (run.paths, "检索系统 café" in run.context) == ([path], True)
    listing = box.run([sys.executable, str(ROOT / "memory/__main__.py"), "list"], cwd=project, env=environment)
    assert "检索系统 café" in listing.stdout


def test_a_huge_and_damaged_transcript_gives_the_same_result_under_a_cap(box):
    chat = Chat(box)
    with chat.transcript.open("wb") as file:
        file.truncate(600_000_000)
    chat.append(b"\n").append({"type": "user", "message": {"content": "hello \ud83d"}})
    proposal = {"type": "assistant", "message": {"content": "Fix the flaky\u2028quokka exporter?"}}
    chat.append(json.dumps(proposal, ensure_ascii=False).encode() + b"\n")
    chat.append({"type": "user", "message": {"content": [{"type": "tool_result", "content": "x" * 5_000_000}]}})
    run = chat.append(b'{"type": "user", "mes').say("ok do it", **capped(AS=300_000_000, CPU=10))
    assert (run.ids, run.stderr) == (["exporter"], "")


def test_a_huge_prompt_is_cut_and_a_huger_one_refused_under_a_cap(box):
    limits = capped(AS=300_000_000, CPU=10)
    paste = "\n".join(f"line{number} of a log" for number in range(500_000))
    assert box.hook({"prompt": f"{paste}\n{PROMPT}"}, **limits).ids == ["exporter"]
    assert "more than 32,000,000 bytes" in box.hook({"prompt": "x" * 33_000_000}, **limits).stderr


def test_the_largest_note_under_a_cap(box, note):
    note.write_text(note.read_text() + "".join(f"word{number} " for number in range(185_000)))
    assert box.ask(PROMPT, **capped(AS=300_000_000, CPU=10)).ids == ["exporter"]


def test_a_state_folder_that_cannot_be_written(box):
    box.write(box.state, "a file is in the way")
    assert box.ask(PROMPT).ids == ["exporter"]


def test_a_full_disk(box, judged):
    run = box.ask(PROMPT, **capped(FSIZE=0))
    assert (run.ids, judged.requests) == (["exporter"], [])
    assert "indexing in memory" in run.stderr


def test_the_state_is_for_the_owner_only(box):
    box.ask(PROMPT, umask=0)
    box.data("report")
    for path in (box.state, box.state / "activity.db", box.state / "report.html", *box.state.glob("cache/*.db")):
        assert path.stat().st_mode & 0o077 == 0, path
