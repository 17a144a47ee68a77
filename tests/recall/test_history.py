import json
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from memory.activity import move_project, recorded_key
from memory.project import find_project
from memory.recall import trace
from memory.recall.history import History
from memory.text.strings import one_line
from tests.support.sandbox import ROOT
from tests.support.session import Session

ERROR = "Error: lock timeout exceeded on ledger partition, vacuum worker stalled"
TOPIC = "why is the vacuum worker stalled on the ledger partition lock timeout?"
SAMPLE_TIME = 1_798_221_000


@pytest.fixture
def talk(box):
    box.fillers(12)
    box.note("vacuum", "Lock timeout exceeded on a ledger partition means a stalled vacuum worker", "Restart it.")
    box.note("schema", "Schemas are generated", "Edit the model.", files="db/*.sql")
    box.note("chart", "Bump the chart first", "Or nothing rolls.", before="helm upgrade")
    return Session(box)


def history(box):
    return History(find_project(str(box.project)))


def stored_bytes(box):
    return b"".join(path.read_bytes() for path in box.state.rglob("*") if path.is_file()).lower()


def load_sample(box, version):
    dump = (ROOT / f"tests/formats/activity-{version}.sql").read_text()
    box.state.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(box.state / "activity.db")) as db:
        db.executescript(dump.replace("$PROJECT", str(box.project)).replace("$AUTO", str(box.auto)))


def test_why_and_replay_show_every_event(box, talk):
    talk.say("hello there, topic3x")
    talk.fail("make migrate", ERROR)
    talk.touch("db/a.sql")
    talk.run("helm upgrade web")
    expected = [("failure", ["vacuum"]), ("file", ["schema"]), ("command", ["chart"])]
    assert [(event["moment"], event["injected"]) for event in box.data("why")["moments"]] == expected
    assert box.data("why", "--note", "schema")["note"]["outcome"] == "injected"
    talk.delegate(TOPIC)
    assert box.cli("why").stdout.splitlines()[-4:] == [
        f"  failure: {f'make migrate -> {ERROR}'[:79]}… => vacuum",
        f"  file: {one_line(str(box.project / 'db/a.sql'), 80)} => schema",
        "  command: helm upgrade web => blocked once for chart",
        f"  subagent: {TOPIC} => vacuum",
    ]
    talk.say(TOPIC)
    first, second = box.data("replay")
    assert [(event["moment"], event["injected"]) for event in first["moments"]] == expected
    assert (second["injected"], second["already_given"], second["moments"]) == ([], ["vacuum"], [])


def test_no_typed_text_is_stored_and_why_reads_it_from_the_transcript_while_that_exists(box, talk):
    secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0"
    talk.say(f"{TOPIC} Ask Wendeline, with {secret}")
    talk.fail("mail wendeline", f"{ERROR} for Wendeline")
    assert talk.run("helm upgrade --set owner=wendeline").reason
    assert b"wendeline" not in stored_bytes(box)
    why = box.cli("why").stdout
    assert (f"{TOPIC} Ask Wendeline" in why, "vacuum 1" in why, secret in why) == (True, True, False)
    moved = box.write(box.client_folder(box.root / "worktree") / talk.transcript.name, talk.transcript.read_bytes())
    talk.transcript.unlink()
    assert "Wendeline" in box.cli("why").stdout
    moved.unlink()
    why = box.cli("why").stdout
    assert ("no longer in Claude Code's transcript" in why, "injected: vacuum" in why) == (True, True)


def test_why_for_a_session_also_shows_the_turn_that_the_last_prompt_asks_about(box, talk):
    talk.say("deploy it")
    talk.run("helm upgrade web")
    talk.say("why was that blocked?")
    assert ["blocked once for chart" in box.cli("why", *flags).stdout for flags in ([], ["--session", talk.id])] == [
        False,
        True,
    ]


def test_why_finds_each_prompt_among_the_others(box, talk):
    for number in range(3):
        talk.say(f"look at topic{number}x")
    assert [event["prompt"] for event in history(box).traces()] == [f"look at topic{n}x" for n in (2, 1, 0)]


def test_blocks_and_hints_are_counted(box, talk):
    box.note("wipe", "Never wipe the cluster", before="kubectl delete")
    talk.reply(*(talk.call("Bash", {"command": f"helm upgrade {name}"}) for name in "ab"))
    talk.reply(*(talk.call("Bash", {"command": f"helm upgrade {name}"}) for name in "ab"))
    talk.run("kubectl delete ns")
    assert history(box).blocks() == (1, 1)
    box.set("retrieval.max_inject", "1")
    paths = [box.note(name, f"About {name}", files="a.py") for name in "abc"]
    assert talk.touch("a.py").hints == ["b", "c"]
    for _ in range(2):
        talk.touch(paths[1])
    assert history(box).hints() == (2, 1)


def test_the_history_is_bounded(box, talk, monkeypatch):
    monkeypatch.setattr(trace, "TRACES_KEPT", 5)
    monkeypatch.setattr(trace, "EVENTS_KEPT", 20)
    for number in range(100):
        talk.say(f"topic{number}x")
    assert (len(history(box).prompts()), len(history(box).traces())) == (20, 5)


@pytest.mark.parametrize("name", ["wendeline.md", "lessons.md"])
def test_a_deleted_notes_name_leaves_the_history(box, talk, name):
    others = "".join(f"## 2026-01-0{n} Port {n}\nAvoid it.\n\n" for n in (1, 2, 3)) * (name == "lessons.md")
    path = box.write(box.store / name, others + "## 2026-01-04 Wendeline\nQuokkas nap at noon.")
    assert "Quokkas" in talk.say("when do quokkas nap at noon?").context
    talk.run("helm upgrade web")
    path.write_text(others) if others else path.unlink()
    talk.say("topic1x")
    assert b"wendeline" not in (box.state / "activity.db").read_bytes()
    assert [event["injected"] for event in history(box).traces()[1:]] == [["chart"], ["(deleted)"]]
    assert "(deleted)" in box.cli("why", "--session", talk.id).stdout


@pytest.mark.parametrize(("hours", "is_kept"), [(23, True), (25, False)])
def test_the_report_page_expires_since_it_quotes_prompts(box, talk, hours, is_kept):
    talk.say(TOPIC)
    page = Path(box.data("report")["path"])
    os.utime(page, (0, time.time() - hours * 3600))
    talk.start()
    assert page.exists() == is_kept


@pytest.mark.parametrize("version", [1, 2, 3])
def test_the_report_counts_the_notes_in_each_stored_format(box, version):
    box.note("cued", "The quokka fact", folder=box.auto)
    load_sample(box, version)
    assert "cued" in box.data("report")["facts"]["most_used"]


def test_the_history_follows_a_move(box, talk):
    talk.say(TOPIC)
    moved = box.project.rename(box.root / "moved")
    move_project(str(box.project), str(moved))
    [event] = History(find_project(str(moved))).events()
    assert event.injected == [recorded_key(str(moved / ".memory/vacuum.md"))]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_stored_format_opens(box, monkeypatch, version):
    load_sample(box, version)
    with closing(sqlite3.connect(box.state / "activity.db")) as db:
        at, count = db.execute(f"SELECT max(at), count(*) FROM {'events' if version > 2 else 'prompts'}").fetchone()
        [document] = db.execute("SELECT document FROM traces ORDER BY prompt").fetchone()
    monkeypatch.setattr(time, "time", lambda: at + 60)
    assert len(history(box).events()) == count
    oldest = history(box).traces()[-1]
    assert (oldest["prompt"], oldest["injected"]) == (json.loads(document).get("prompt", ""), ["cued"])
    assert "injected: " in box.cli("why").stdout


def test_what_a_session_had_seen_is_migrated(box):
    load_sample(box, 2)
    history(box).events()
    with closing(sqlite3.connect(box.state / "activity.db")) as db:
        assert sorted(db.execute("SELECT session, version, field, state FROM seen")) == [
            ("s", "0efe1419", "text", "full"),
            ("s", "b02ea91e", "text", "hint"),
        ]


@pytest.mark.parametrize(("days", "is_kept"), [(29, True), (31, False)])
def test_the_text_in_an_earlier_releases_traces_expires(box, talk, monkeypatch, days, is_kept):
    load_sample(box, 2)
    monkeypatch.setattr(time, "time", lambda: SAMPLE_TIME + days * 86400)
    talk.say("topic1x")
    assert (b"make stamp" in stored_bytes(box)) == is_kept
