import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from memory.curate.feedback import MAX_FEEDBACK
from tests.support.mock_api import keep
from tests.support.sandbox import Chat, hook_argv

MISLEADING = "write a limerick about the flaky quokka exporter"
PLAIN = "why is the quokka exporter flaky"
UNWORDED = "nightly metrics vanish from grafana"


@pytest.fixture(autouse=True)
def note(box):
    box.note("dashboards", "Dashboards are owned by the data team", "They read from the exporter.")
    return box.note("exporter", "The quokka exporter is flaky without a warm cache", "Warm it first.")


def given(box, prompt):
    """Whole or as a hint."""
    return "exporter.md" in box.ask(prompt).context


def feedback(box, *args):
    return box.data("feedback", "exporter", *args)


def test_wrong_silences_prompts_like_that_one_and_no_others(box, note):
    before = note.read_bytes()
    assert given(box, MISLEADING)
    assert feedback(box, "--wrong")["prompt"] == MISLEADING
    for alike in (MISLEADING, "A limerick on the flaky quokka exporter, please", "write flaky quokka limericks"):
        assert not given(box, alike)
    for other in (PLAIN, "the quokka exporter needs a warm cache"):
        assert box.ask(other).ids == ["exporter"]
    assert note.read_bytes() == before


def test_feedback_on_a_hint(box):
    prompt = "sketch a quokka mascot for the exporter team's party"
    assert box.ask(prompt).hints[:1] == ["exporter"]
    feedback(box, "--wrong")
    assert not given(box, prompt)
    feedback(box, "--missed")
    assert box.ask(prompt).ids == ["exporter"]


def test_wrong_for_the_notes_own_words_spares_its_other_matters(box):
    feedback(box, "--wrong", "--prompt", PLAIN)
    assert not given(box, "the quokka exporter has been flaky again today")
    assert given(box, "does the quokka exporter have a cache")


def test_a_follow_up_does_not_bring_the_wrong_note_back(box):
    def after_yes():
        chat = Chat(box).turn("user", MISLEADING).turn("assistant", "Shall I mention the flaky quokka exporter?")
        return "exporter.md" in chat.say("yes, do it").context

    assert after_yes()
    feedback(box, "--wrong", "--prompt", MISLEADING)
    assert not after_yes()


def test_missed_gives_a_note_that_shares_no_word_with_the_prompt(box):
    assert not given(box, UNWORDED)
    feedback(box, "--missed")
    for alike in (UNWORDED, "why do the nightly metrics vanish?", "Grafana: nightly metrics have vanished today"):
        assert box.ask(alike).ids == ["exporter"]
    for other in ("upgrade grafana", "run the nightly backup", "add metrics to the checkout page in grafana"):
        assert not given(box, other)


def test_a_missed_note_comes_once_and_never_while_hidden(box):
    feedback(box, "--missed", "--prompt", UNWORDED)
    chat = Chat(box)
    assert [chat.say(UNWORDED).ids for _ in range(2)] == [["exporter"], []]
    box.data("forget", "exporter")
    assert not given(box, UNWORDED)
    assert "restore it" in box.cli("feedback", "exporter", "--missed").stderr


def test_a_missed_note_takes_the_last_place(box):
    box.set("retrieval.max_inject", "1")
    box.data("feedback", "dashboards", "--missed", "--prompt", PLAIN)
    assert box.ask(PLAIN).ids == ["dashboards"]


def test_feedback_overrules_the_judge(box, judged):
    judged.answer(lambda request: keep(*request.candidates)(request))
    feedback(box, "--wrong", "--prompt", MISLEADING)
    assert box.ask(MISLEADING).ids == ["dashboards"]
    judged.answer(keep())
    feedback(box, "--missed", "--prompt", PLAIN + " on mondays and fridays")
    assert box.ask(PLAIN + " on mondays and fridays").ids == ["exporter"]
    assert [list(request.candidates) for request in judged.requests] == [["dashboards"]] * 2


def test_later_feedback_overrules_earlier_and_can_be_undone(box):
    feedback(box, "--wrong", "--prompt", MISLEADING)
    feedback(box, "--missed", "--prompt", MISLEADING + " today")
    assert given(box, MISLEADING)
    assert [said["verdict"] for said in box.data("feedback")] == ["wrong", "missed"]
    assert feedback(box, "--undo")["verdict"] == "missed"
    assert not given(box, MISLEADING)
    assert box.cli("feedback", "exporter", "--undo", "--prompt", PLAIN).code == 1
    feedback(box, "--undo", "--prompt", MISLEADING.upper())
    assert given(box, MISLEADING)
    assert box.data("feedback", "--list") == []


@pytest.mark.parametrize(
    ("verdict", "prompt", "complaint", "environment"),
    [
        ("--wrong", MISLEADING, "no, leave the exporter out of this", {}),
        ("--wrong", MISLEADING, "diese Notiz passt hier nicht", {"CLAUDECODE": "1"}),
        ("--missed", UNWORDED, "you should have recalled the note on the flaky quokka exporter", {"CLAUDECODE": "1"}),
        ("--missed", UNWORDED, "da fehlte etwas zum quokka exporter", {"CLAUDECODE": "1"}),
    ],
)
def test_the_last_prompt_is_not_the_complaint(box, verdict, prompt, complaint, environment):
    chat = Chat(box)
    for each in ("who owns the dashboards", prompt, complaint):
        chat.say(each)
    os.environ.update(environment)
    assert feedback(box, verdict)["prompt"] == prompt


def test_wrong_through_a_skill_is_about_the_prompt_that_got_the_note(box):
    chat = Chat(box)
    for each in ("who owns the dashboards", MISLEADING, "/memory-recall:feedback that was wrong"):
        chat.say(each)
    os.environ["CLAUDECODE"] = "1"
    assert feedback(box, "--wrong")["prompt"] == MISLEADING


def test_feedback_on_a_follow_up_is_about_the_prompt_before_it(box):
    chat = Chat(box)
    chat.say(UNWORDED)
    chat.turn("assistant", "Shall I look?").say("yes, do it")
    assert feedback(box, "--missed")["prompt"] == UNWORDED


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["exporter", "--wrong"], "no earlier prompt"),
        (["exporter", "--wrong", "--prompt", "yes, do it"], "names no subject"),
        (["exporter", "--missed", "--prompt", ""], "names no subject"),
        (["exporter", "--prompt", PLAIN], "goes with"),
        (["--missed"], "needs a note's id"),
        (["exportr", "--wrong"], "did you mean exporter"),
    ],
)
def test_a_refusal_names_its_cause(box, args, cause):
    run = box.cli("feedback", *args)
    assert (run.code, cause in run.stderr) == (1, True)


def test_what_is_kept_is_redacted_and_bounded(box):
    secret = "ghp_" + "aB3dE6" * 6
    for number in range(MAX_FEEDBACK + 2):
        feedback(box, "--missed", "--prompt", f"topic{number}x with {secret} " + "and more words " * 900)
    kept = box.data("feedback", "exporter")
    assert [said["prompt"].split()[0] for said in kept] == [f"topic{n}x" for n in range(2, MAX_FEEDBACK + 2)]
    assert max(len(said["prompt"]) for said in kept) <= 300
    assert not any(secret.encode() in path.read_bytes() for path in box.state.rglob("*") if path.is_file())


def test_why_shows_it(box):
    feedback(box, "--wrong", "--prompt", MISLEADING)
    feedback(box, "--missed", "--prompt", UNWORDED)
    box.ask(MISLEADING)
    assert f"you said exporter was wrong for: {MISLEADING}" in box.cli("why").stdout
    assert "you said it was wrong" in box.data("why", "--note", "exporter")["note"]["outcome"]
    assert f"you said exporter was missed for: {UNWORDED}" in box.cli("why", UNWORDED).stdout


def test_eval_scores_the_feedback_as_if_it_were_not_heeded(box):
    assert "no feedback" in box.cli("eval").stderr
    feedback(box, "--wrong", "--prompt", PLAIN)
    feedback(box, "--wrong", "--prompt", "who owns the dashboards")
    feedback(box, "--missed", "--prompt", UNWORDED)
    assert box.data("eval")["kinds"] == {"missed": 0, "wrong": 0.5}
    box.data("enrich", "--stdin", stdin=json.dumps({"exporter": [UNWORDED]}))
    assert box.data("eval")["kinds"]["missed"] == 1


def test_the_hook_loads_nothing_for_a_prompt_without_feedback(box):
    def loads_it(prompt):
        python, *args = hook_argv()
        return "memory.recall.feedback" in box.ask(prompt, argv=[python, "-X", "importtime", *args]).stderr

    feedback(box, "--missed", "--prompt", UNWORDED)
    assert (loads_it(PLAIN), loads_it(UNWORDED)) == (False, True)


def test_stored_feedback_still_counts(box):
    box.state.mkdir(parents=True, exist_ok=True)
    sample = (Path(__file__).parents[1] / "formats/annotations-2-feedback.sql").read_text("utf-8")
    with closing(sqlite3.connect(box.state / "annotations.db")) as db:
        db.executescript(sample.replace("/project", str(box.project)))
    assert (given(box, MISLEADING), given(box, UNWORDED)) == (False, True)
    assert [said["date"] for said in box.data("feedback")] == ["2026-12-20", "2026-12-21"]
