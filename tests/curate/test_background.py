"""The background worker on both transports. The tests play the module's part, so they need no Claude Code."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from unittest import mock

import pytest

from memory.claude.backlog import Backlog
from memory.curate import background, session_end
from memory.llm import limits
from memory.llm.model import Request
from memory.project import find_project
from tests.support.curator import curator, draft
from tests.support.mock_api import STALL, Raw, Scripted, section
from tests.support.sandbox import ROOT, Chat, hook_argv, wait_for

FACT = "Invoices are numbered per region and never globally"
KILL, HANG_UP = object(), object()
DOWN = {"isAnswered": False, "reason": "api-error", "status": 529, "error": "overloaded"}
WORKER = "import memory.curate.background as b, memory.entry as e; b.SETTLE_SECONDS = 0; {}e.main(b.__name__)"


def drafts(request):
    return [draft("Invoice numbers", FACT)] if "per region" in section(request, "conversation") else []


def in_session(box, chat, *answers):
    """Runs the worker as the module does, and returns its requests. An answer may also be KILL, HANG_UP or DOWN."""
    model = Scripted(*answers or [curator(drafts)])
    env = {**os.environ, "PYTHONPATH": str(ROOT), "MEMORY_RECALL_DIALOGUE": "1", "MEMORY_RECALL_MODULE": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", WORKER.format("")], env=env, cwd=box.project, **pipes) as child:
        print(json.dumps(chat.event()), file=child.stdin, flush=True)
        for line in child.stdout:
            call = json.loads(line)["request"]
            answer = model.next_answer(Request(call["system"], call["prompt"], call["maxTokens"]))
            if answer in (KILL, HANG_UP):
                (child.kill if answer is KILL else child.stdin.close)()
            elif not child.stdin.closed:
                result = DOWN if answer == json.dumps(DOWN) else {"isAnswered": True, "text": answer}
                print(json.dumps(result), file=child.stdin, flush=True)
    return model.requests


def next_session(box, *answers):
    return in_session(box, Chat(box), *answers)


def run_inline(start):
    """Calls `start`, runs the worker that it would detach in this process, and says whether there was one."""
    events, popen = [], subprocess.Popen

    def intercept(argv, **options):
        if argv[-1] != background.__name__:
            return popen(argv, **options)
        return events.append(json.load(options["stdin"]))

    with mock.patch.object(subprocess, "Popen", intercept):
        start()
    for event in events:
        background.handle(event)
    return bool(events)


def end(chat):
    return run_inline(lambda: session_end.handle(chat.event()))


def sent(requests):
    return "\n".join(section(request, "conversation") for request in requests)


def said(box, text=FACT):
    return Chat(box).turn("user", text).turn("assistant", "Noted.")


def pass_time(box, seconds):
    with closing(sqlite3.connect(box.state / "backlog.db")) as db, db:
        db.execute("UPDATE conversations SET seen_at = seen_at - ?1, tried_at = tried_at - ?1", [seconds])


@pytest.fixture
def on_client(box):
    box.configure({"curation": {"auto_capture": True, "transport": "client"}})


@pytest.fixture
def on_api(box, judged, monkeypatch):
    monkeypatch.setattr(limits, "RETRIES", 0)
    box.set("curation.auto_capture", "true")
    judged.answer(curator(drafts))
    return judged


def test_a_session_is_captured_once_and_only_after_it_has_ended(box, on_client):
    chat = said(box)
    assert in_session(box, chat) == []
    assert not end(chat)
    assert (len(next_session(box)), box.listed()) == (2, ["invoice-numbers"])
    assert next_session(box) == []
    assert "1 saved" in box.cli("doctor").stdout


def test_a_killed_session_is_captured_after_an_hour_up_to_its_last_turn_with_capture_on(box, on_client):
    chat = said(box)
    in_session(box, chat)
    chat.turn("user", "resumed with recall off, about salary bands")
    pass_time(box, 3601)
    assert ("salary" in sent(next_session(box)), box.listed()) == (False, ["invoice-numbers"])


def test_a_late_worker_does_not_reopen_an_ended_session_but_a_new_turn_does(box, on_client):
    chat = said(box)
    end(chat)
    assert len(in_session(box, chat)) == 2
    end(chat.turn("user", "one more thing"))
    assert in_session(box, chat.turn("user", "and resumed")) == []


@pytest.mark.parametrize("failure", [KILL, HANG_UP, DOWN], ids=["killed", "hung up", "outage"])
@pytest.mark.parametrize("calls_before", [0, 1])
def test_a_run_that_stops_at_any_call_is_finished_by_the_next(box, on_client, failure, calls_before):
    end(said(box))
    next_session(box, *[curator(drafts)] * calls_before, failure)
    assert box.listed() == []
    assert failure is KILL or "stopped by" in box.cli("doctor").stdout
    next_session(box)
    assert (box.listed(), "stopped by" in box.cli("doctor").stdout) == (["invoice-numbers"], False)


def test_a_long_outage_loses_nothing(box, on_api):
    on_api.answer(Raw(529))
    end(said(box))
    for _ in range(4):
        end(Chat(box))
    on_api.answer(curator(drafts))
    end(Chat(box))
    assert (len(on_api.requests), box.listed()) == (5 + 2, ["invoice-numbers"])


@pytest.mark.parametrize(("answer", "kept"), [(Raw(400), ["invoice-numbers"]), ("No JSON here.", [])])
def test_one_excerpt_is_not_paid_for_again_and_again(box, on_api, answer, kept):
    on_api.answer(answer)
    chat = said(box)
    for _ in range(5):
        end(chat)
    assert len(on_api.requests) == 3
    on_api.answer(curator(drafts))
    pass_time(box, 86401)
    end(Chat(box))
    assert box.listed() == kept


def test_a_session_that_always_fails_delays_no_other(box, on_api):
    on_api.answer(lambda request: Raw(400) if "poison" in request.user else curator(drafts)(request))
    end(said(box, "poison"))
    end(said(box))
    assert box.listed() == ["invoice-numbers"]


@pytest.mark.parametrize("key", ["curation.daily_client_calls", "retrieval.judge.daily_call_limit"])
def test_each_daily_limit_stops_the_run_and_doctors_fix_works(box, on_client, key):
    box.set(key, "1")
    end(said(box))
    assert [len(next_session(box)) for _ in range(2)] == [1, 0]
    assert "raise that limit" in box.cli("doctor").stdout
    box.set(key, "3")
    assert "raise that limit" not in box.cli("doctor").stdout
    assert (len(next_session(box)), box.listed()) == (2, ["invoice-numbers"])


def test_nothing_said_with_capture_off_or_in_another_project_is_sent(box, on_api):
    box.set("curation.auto_capture", "false")
    older = said(box, "an older talk about salary bands")
    assert not end(older)
    on_api.answer(Raw(401))
    assert box.cli("capture", older.transcript).code == 1
    box.set("curation.auto_capture", "true")
    elsewhere = box.root / "elsewhere"
    box.git("init", "-q", elsewhere)
    chat = said(box)
    end(chat)
    end(Chat(box, elsewhere).turn("user", "another project's salary bands"))
    chat.turn("user", "resumed with recall off, about salary bands")
    on_api.requests.clear()
    on_api.answer(curator(drafts))
    end(Chat(box))
    assert (box.listed(), "salary" in sent(on_api.requests)) == (["invoice-numbers"], False)


def test_a_repository_cannot_start_the_worker(box, judged):
    box.write(box.store / "config.json", {"curation": {"auto_capture": True, "auto_enrich": True}})
    assert not end(said(box))
    assert not (box.state / "backlog.db").exists()


def test_the_transports_share_their_place_in_a_session(box, on_api):
    box.set("curation.transport", "client")
    chat = said(box)
    end(chat)
    assert (len(next_session(box)), on_api.requests) == (2, [])
    box.set("curation.transport", "api")
    end(chat.turn("user", "and a last remark on ledgers"))
    assert sent(on_api.requests) == "user: and a last remark on ledgers"


def test_existing_notes_are_enriched_without_waiting_for_a_session_to_end(box, judged):
    judged.answer(curator([]))
    box.note("first", "A fact")
    box.set("curation.auto_enrich", "true")
    assert run_inline(lambda: session_end.start_worker(str(box.project)))
    box.note("second", "Another fact")
    assert next_session(box) == []
    assert (box.found("cueforfirst"), box.found("cueforsecond")) == (["first"], ["second"])


def test_a_command_never_spends_claude_codes_own_key_on_background_work(box, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    box.set("curation.auto_enrich", "true")
    with mock.patch.object(background, "handle"):
        assert not run_inline(lambda: session_end.start_worker(str(box.project)))


def test_turning_it_off_stops_a_run_at_its_next_call(box, judged):
    box.set("curation.auto_enrich", "true")
    box.fillers(20)

    def answer(request):
        box.configure({"curation": {"auto_enrich": False}})
        return curator([])(request)

    judged.answer(answer)
    end(Chat(box))
    assert len(judged.requests) == 1


def test_the_record_of_a_run_has_no_secret(box, on_api):
    secret = "hunter" + "22"
    with mock.patch.object(background, "unread_excerpts", side_effect=OSError(f"password={secret}")):
        end(said(box))
    assert "password=" in background.last_run().failure
    assert secret not in (box.state / "last-automatic-run.json").read_text()


def test_doctor_notices_sessions_that_nothing_captures(box, on_client):
    for _ in range(3):
        assert "exits too soon" not in box.cli("doctor").stdout
        end(said(box))
    assert "exits too soon" in box.cli("doctor").stdout
    next_session(box)
    assert "exits too soon" not in box.cli("doctor").stdout


def test_the_hook_returns_while_the_detached_worker_waits_for_the_model(box, on_api):
    on_api.answer(STALL)
    assert box.hook(said(box).event(reason="other"), hook_argv("SessionEnd")).stdout == ""
    wait_for(lambda: on_api.requests)
    assert background.last_run() is None
    on_api.answer(curator(drafts))
    on_api.closing.set()
    wait_for(background.last_run)
    assert box.listed() == ["invoice-numbers"]


def test_a_stalled_run_is_ended(box, on_api):
    on_api.answer(STALL)
    Backlog(find_project(str(box.project))).add(str(said(box).transcript), has_ended=True)
    argv = [sys.executable, "-c", WORKER.format("b.QUEUE_SECONDS, b.WORK_SECONDS = 0, 0.5; ")]
    run = box.run(argv, json.dumps(Chat(box).event()).encode(), env={**os.environ, "PYTHONPATH": str(ROOT)})
    assert (run.code, run.stderr, background.last_run()) == (0, "", None)


@pytest.mark.parametrize("has_ended", [0, 1])
def test_what_format_1_of_the_backlog_holds_is_captured(box, on_api, has_ended):
    transcript = said(box).transcript
    dump = (ROOT / "tests/formats/backlog-1.sql").read_text().replace("$PROJECT", str(box.project))
    with closing(sqlite3.connect(box.state / "backlog.db")) as db, db:
        db.executescript(dump)
        row = (str(transcript), transcript.stat().st_size, has_ended)
        db.execute("UPDATE conversations SET transcript = ?, size = ?, has_ended = ?, seen_at = 1e9", row)
    end(Chat(box))
    assert box.listed() == ["invoice-numbers"]
