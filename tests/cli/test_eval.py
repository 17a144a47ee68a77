import json

import pytest

from tests.support.mock_api import Raw, keep
from tests.support.session import Session

PROMPT = "why is the quokka exporter flaky"
CASES = [
    {"kind": "direct", "prompt": PROMPT, "relevant": ["exporter"]},
    {"kind": "followup", "prompt": "do it", "history": [{"role": "user", "text": PROMPT}], "relevant": ["exporter"]},
    {"id": "missed", "prompt": "the exporter feeds what", "relevant": ["charts"], "acceptable": ["exporter"]},
    {"prompt": "write a poem", "relevant": []},
    {"id": "noisy", "prompt": "draw a flaky quokka exporter", "relevant": []},
]


@pytest.fixture(autouse=True)
def notes(box):
    box.note("exporter", "The quokka exporter is flaky without a warm cache")
    box.note("charts", "Charts belong to the data team", "They read from the exporter.")
    box.note("logo", "The logo is teal")


def test_the_measures(box):
    result = box.data("eval", "-", stdin="\ufeff" + "\r\n\r\n".join(map(json.dumps, CASES)))
    assert [result[name] for name in ("hit", "silence", "precision", "pool")] == [0.667, 0.5, 0.667, 1]
    assert result["kinds"] == {"direct": 1, "followup": 1}
    assert [miss["id"] for miss in result["misses"]] == ["missed", "noisy"]


def test_with_the_configured_judge_or_without(box, judged):
    cases = json.dumps(CASES[2])
    judged.answer(keep("charts"), Raw(401))
    assert [box.data("eval", "-", *flags, stdin=cases)["hit"] for flags in ([], ["--no-judge"])] == [1, 0]
    failed = box.cli("eval", "-", stdin=cases)
    assert (failed.code, "the judge failed on 1 case" in failed.stderr) == (1, True)


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ([("assistant", "Shall I fix the flaky quokka exporter?"), ("assistant", "Hm."), ("assistant", "Well?")], 1),
        ([("user", PROMPT), ("assistant", "Shall I?"), ("user", "<task-notification>ended</task-notification>")], 1),
        ([("user", f"<system-reminder>{PROMPT}</system-reminder>hello"), ("assistant", "Hello.")], 0),
    ],
    ids=["a reply in parts", "a notification", "a reminder"],
)
def test_a_cases_history_counts_as_it_does_in_the_hook(box, turns, expected):
    session = Session(box)
    for role, text in turns:
        session.turn(role, text)
    history = [{"role": role, "text": text} for role, text in turns]
    case = json.dumps({"prompt": "do it", "history": history, "relevant": ["exporter"]})
    assert box.data("eval", "-", stdin=case)["hit"] == len(session.say("do it").ids) == expected


def test_one_folder_is_scored_alone_with_the_users_settings(box):
    folder = box.note("kiln", "Empty the kiln's vents before a firing", folder=box.root / "other").parent
    cases = json.dumps(CASES[0]) + "\n" + json.dumps({"prompt": "empty the kiln vents", "relevant": ["kiln"]})
    assert [miss["id"] for miss in box.data("eval", "-", "--store", folder, stdin=cases)["misses"]] == ["1"]
    box.set("retrieval.max_inject", "0")
    assert box.data("eval", "-", "--store", folder, stdin=cases)["hit"] == 0


@pytest.mark.parametrize(
    "line",
    [
        "{",
        "[]",
        '{"prompt": "x"}',
        '{"prompt": "x", "relevant": "a"}',
        '{"prompt": "x", "relevant": [], "history": ["hello"]}',
        '{"prompt": "x", "relevant": [], "history": [{"role": "claude", "text": "hello"}]}',
    ],
)
def test_a_bad_case_is_named_by_its_line(box, line):
    assert "line 2" in box.cli("eval", "-", stdin=json.dumps(CASES[0]) + "\n" + line).stderr
