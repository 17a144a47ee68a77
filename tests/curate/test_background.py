"""The automatic work by both transports. The test plays the module's part, so no client is needed."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from memory.curate.background.backlog import Backlog
from memory.llm.model import Request
from tests.support.curator import curator, draft
from tests.support.mock_api import Raw, Scripted, section
from tests.support.sandbox import ROOT, Chat

FACT = "Invoices are numbered per region and never globally"
KILL, HANG_UP = object(), object()
DOWN = {"isAnswered": False, "reason": "api-error", "status": 529, "error": "overloaded"}
RUN = (
    "import sys, memory.curate.background.after_turn as t, memory.entry as e;"
    " t.SETTLING_SECONDS = 0; e.serve(sys.argv[1])"
)


def drafts(request):
    return [draft("Invoice numbers", FACT)] if "per region" in section(request, "conversation") else []


def start(box, handler):
    options = {"env": {**os.environ, "PYTHONPATH": str(ROOT)}, "cwd": box.project, "text": True}
    return subprocess.Popen(
        [sys.executable, "-c", RUN, handler], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
    )


def after_turn(box, chat, *answers):
    """Returns the requests. An answer is as for Scripted, or KILL, HANG_UP or DOWN."""
    model = Scripted(*answers or [curator(drafts)])
    with start(box, "memory.curate.background.after_turn") as child:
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


def end(box, chat):
    with start(box, "memory.curate.background.automatic") as child:
        assert child.communicate(json.dumps(chat.event()))[0] == ""


def sent(requests):
    return "\n".join(section(request, "conversation") for request in requests)


def said(box, text=FACT):
    return Chat(box).turn("user", text).turn("assistant", "Noted.")


def pass_time(box, seconds):
    with closing(sqlite3.connect(box.state / "backlog.db")) as db, db:
        db.execute(
            "UPDATE conversations SET seen_at = seen_at - ?1, due_at = due_at - ?1, tried_at = tried_at - ?1", [seconds]
        )


@pytest.fixture(autouse=True)
def lent(box):
    box.configure({"curation": {"auto_capture": True, "transport": "client"}})


def test_a_fact_is_captured_once_and_small_talk_costs_nothing_but_is_not_lost(box):
    chat = said(box)
    assert (len(after_turn(box, chat)), box.listed()) == (2, ["invoice-numbers"])
    for prompt in ("ok, thanks", "run the tests", "never use npm"):
        assert after_turn(box, chat.turn("user", prompt).turn("assistant", "Done.")) == []
    assert "1 saved" in box.cli("doctor").stdout
    end(box, chat)
    text = sent(after_turn(box, said(box, "hello")))
    assert ("never use npm" in text, FACT in text, "hello" in text) == (True, False, False)


def test_a_conversation_of_small_talk_is_never_paid_for(box):
    end(box, said(box, "yes, go ahead"))
    assert after_turn(box, said(box, "thanks")) == []
    assert len(Backlog(str(box.project)).conversations()) == 1


def test_after_three_captures_an_open_conversation_waits_ten_minutes_or_for_a_full_excerpt(box):
    chat = Chat(box)

    def turn(reply="Done."):
        return len(after_turn(box, chat.turn("user", "rename the billing worker queue").turn("assistant", reply)))

    assert [turn() for _ in range(5)] == [1, 1, 1, 0, 0]
    pass_time(box, 601)
    assert [turn(), turn()] == [1, 0]
    assert [turn("word " * 1150) for _ in range(4)] == [0, 0, 0, 2]


@pytest.mark.parametrize("fault", [KILL, HANG_UP, DOWN], ids=["killed", "hung up", "outage"])
@pytest.mark.parametrize("calls_before", [0, 1])
def test_a_run_that_stops_at_any_call_is_finished_from_another_conversation(box, fault, calls_before):
    after_turn(box, said(box), *[curator(drafts)] * calls_before, fault)
    assert box.listed() == []
    assert fault is KILL or "stopped by" in box.cli("doctor").stdout
    after_turn(box, said(box, "thanks"))
    assert (box.listed(), "stopped by" in box.cli("doctor").stdout) == (["invoice-numbers"], False)


def test_a_long_outage_loses_nothing(box):
    chat = said(box)
    assert [len(after_turn(box, chat, DOWN)) for _ in range(5)] == [1] * 5
    after_turn(box, chat)
    assert box.listed() == ["invoice-numbers"]


@pytest.mark.parametrize(
    ("answer", "kept"), [(KILL, ["invoice-numbers"]), ("No JSON here.", [])], ids=["cut off", "bad"]
)
def test_one_excerpt_is_not_paid_for_again_and_again(box, answer, kept):
    chat = said(box)
    assert [len(after_turn(box, chat, answer)) for _ in range(5)] == [1, 1, 1, 0, 0]
    pass_time(box, 86401)
    after_turn(box, chat)
    assert box.listed() == kept


@pytest.mark.parametrize("key", ["curation.daily_client_calls", "retrieval.judge.daily_call_limit"])
def test_each_daily_limit_holds_and_the_work_waits(box, key):
    box.set(key, "1")
    chat = said(box)
    assert [len(after_turn(box, chat)) for _ in range(2)] == [1, 0]
    assert "is reached" in box.cli("doctor").stdout
    box.data("config", "unset", key)
    assert (len(after_turn(box, chat)), box.listed()) == (1, ["invoice-numbers"])


def test_nothing_said_with_capture_off_or_in_another_project_is_reached(box, judged):
    box.set("curation.auto_capture", "false")
    older = said(box, "an older talk about salary bands")
    judged.answer(Raw(401))
    assert box.cli("capture", older.transcript).code == 1
    box.set("curation.auto_capture", "true")
    elsewhere = box.root / "elsewhere"
    box.git("init", "-q", elsewhere)
    chat = said(box)
    end(box, chat)
    end(box, Chat(box, elsewhere).turn("user", "another project's salary bands"))
    chat.turn("user", "resumed with recall off, about salary bands")
    judged.requests.clear()
    judged.answer(curator(drafts))
    end(box, said(box, "thanks"))
    assert (box.listed(), "salary" in sent(judged.requests)) == (["invoice-numbers"], False)


def test_the_two_transports_never_do_the_same_work(box, judged):
    judged.answer(curator(drafts))
    box.set("curation.auto_capture", "true")
    box.set("retrieval.judge.transport", "client")
    chat = said(box)
    assert after_turn(box, chat) == []
    box.set("curation.transport", "client")
    assert len(after_turn(box, chat)) == 2
    end(box, chat.turn("user", "and a last remark on ledgers"))
    assert judged.requests == []
    box.set("curation.transport", "api")
    end(box, chat)
    assert sent(judged.requests) == "user: and a last remark on ledgers"


def test_disable_stops_a_run_at_its_next_call(box):
    box.data("enable", "enrich")
    box.fillers(20)

    def answer(request):
        box.data("disable", "enrich")
        return curator([])(request)

    assert len(after_turn(box, Chat(box), answer)) == 1


def test_doctor_notices_conversations_that_no_turn_takes_up(box):
    for _ in range(3):
        assert "exits too soon" not in box.cli("doctor").stdout
        end(box, said(box))
    assert "exits too soon" in box.cli("doctor").stdout


def test_format_1_of_the_backlog_opens_whole(box):
    dump = (ROOT / "tests/formats/backlog-1.sql").read_text().replace("$PROJECT", "/shop")
    with closing(sqlite3.connect(box.state / "backlog.db")) as db:
        db.executescript(dump)
    assert Backlog("/shop").conversations() == [("/a.jsonl", 300, 1798200000, 1, 1798200600, 2, 1798200100, 120)]
