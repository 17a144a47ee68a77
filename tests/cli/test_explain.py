import os

import pytest

from tests.support.mock_api import keep
from tests.support.sandbox import Chat

PROMPT = "why is the quokka exporter flaky"


@pytest.fixture(autouse=True)
def notes(box):
    box.note("exporter", "The quokka exporter is flaky without a warm cache")
    box.note("charts", "Charts belong to the data team", "They read from the exporter.")
    box.note("logo", "The logo is teal")
    box.note("old", "The quokka exporter is fine", status="retired")


def test_why_shows_the_projects_latest_or_a_sessions(box):
    assert "no prompt has been traced" in box.cli("why").stderr
    chat = Chat(box)
    chat.say(PROMPT)
    chat.say("/memory-recall:why")
    box.ask("the teal logo")
    box.ask(PROMPT, cwd=box.home)
    assert box.data("why")["injected"] == ["logo"]
    trace = box.data("why", "--session", chat.id)
    assert (trace["injected"], [note["id"] for note in trace["candidates"]]) == (["exporter"], ["exporter", "charts"])


@pytest.mark.parametrize(
    ("note", "outcome"),
    [
        ("exporter", "injected"),
        ("charts", "below the confidence"),
        ("logo", "shares no word"),
        ("old", "hidden, as retired"),
    ],
)
def test_why_a_note_was_left_out(box, judged, note, outcome):
    assert outcome in box.cli("why", PROMPT, "--note", note).stdout.splitlines()[-1]
    assert judged.requests == []


def test_why_past_the_pool_and_with_the_judge(box, judged):
    judged.answer(keep("charts"))
    assert box.data("why", PROMPT, "--judge", "--note", "exporter")["note"]["outcome"] == "not kept by the judge"
    for number in range(10):
        box.note(f"rival{number}", f"Flaky quokka exporter {number}")
    assert "ranked below" in box.data("why", PROMPT, "--note", "charts")["note"]["outcome"]


def test_replay_follows_the_session_with_no_judge_and_changes_nothing(box, judged):
    chat = Chat(box, box.project / "sub").turn("assistant", "Shall I fix the flaky quokka exporter?")
    chat.turn("user", "yes").turn("user", PROMPT).compact()
    chat.turn("user", PROMPT)
    Chat(box, box.root / "my project 2").turn("user", PROMPT)
    # Any command records which repository this is, the first time.
    box.listed()
    before = {path: path.stat().st_mtime_ns for path in box.root.rglob("*")}
    assert [trace["injected"] for trace in box.data("replay")] == [["exporter"], [], ["exporter"]]
    assert "2 of 3 prompts" in box.cli("replay", chat.transcript).stdout
    assert ({path: path.stat().st_mtime_ns for path in box.root.rglob("*")}, judged.requests) == (before, [])
    assert "not the transcript" in box.cli("replay", box.store / "logo.md").stderr


def test_a_note_cannot_send_commands_to_the_terminal(box):
    box.note("loud", "Title \x1b]0;owned\x07", "\x1b[2J")
    assert "\x1b" not in box.cli("list").stdout + box.cli("show", "loud").stdout
    assert os.path.basename(box.data("show", "loud")["path"]) == "loud.md"


def test_why_puts_what_was_injected_first_and_leaves_the_machinery_to_the_debug_log(box, judged):
    judged.answer(keep("charts"))
    box.ask(PROMPT)
    said = box.cli("why").stdout
    assert said.index("  injected:") < said.index("  not kept by the judge:")
    assert [word for word in ("shuffle", "timings") if word in said] == []


def test_why_says_when_the_judge_would_have_decided(box, judged):
    judged.answer(keep("charts"))
    assert ["BM25 alone" in box.cli("why", PROMPT, *flags).stderr for flags in ([], ["--judge"])] == [True, False]
    box.set("retrieval.judge.enabled", "false")
    assert box.cli("why", PROMPT).stderr == ""


def test_replay_spends_no_line_on_a_silence_and_names_an_old_note_only_to_explain_one(box):
    chat = Chat(box)
    for prompt in ("write a poem about rain", PROMPT, PROMPT):
        chat.turn("user", prompt).turn("assistant", "Done.")
    assert box.cli("replay").stdout.splitlines()[1:] == [
        "  > write a poem about rain",
        f"  > {PROMPT}",
        "      exporter",
        f"  > {PROMPT}",
        "      already seen: exporter",
        "",
        "1 of 3 prompts would have got a note, 1 nothing new.",
    ]
