import random

import pytest

from memory.claude import transcript
from memory.claude.prompts import terminal_text, users_words
from memory.claude.transcript import turn_in
from tests.support.session import Session

PROMPT = "why is the quokka exporter flaky"
OPENED = "<ide_opened_file>The user opened the file /src/quokka/exporter.py in the IDE.</ide_opened_file>"


@pytest.fixture
def talk(box):
    box.note("exporter", "The quokka exporter is flaky")
    box.note("invoices", "Wombat invoices round down")
    return Session(box)


@pytest.mark.parametrize("earlier", [[], ["hello"]])
def test_esc_takes_the_note_back(talk, earlier):
    for prompt in earlier:
        talk.say(prompt)
    assert [talk.say(PROMPT, answer).ids for answer in (None, None, "Done.", "Done.")] == [["exporter"]] * 3 + [[]]


def test_a_rewind_takes_back_only_what_followed_it(talk):
    assert talk.say("do wombat invoices round down?").ids == ["invoices"]
    fork = talk.leaves[None]
    assert talk.say(PROMPT).ids == ["exporter"]
    talk.say("and then?")
    talk.leaves[None] = fork
    talk.say("hello")
    assert [talk.say(prompt).ids for prompt in (PROMPT, "do wombat invoices round down?")] == [["exporter"], []]


def test_a_side_branch_of_a_live_turn_takes_nothing_back(talk):
    run, call = talk.say(PROMPT), talk.leaves[None]
    talk.write_context(run)
    talk.leaves[None] = call
    talk.turn("assistant", "Done.")
    assert (run.ids, talk.say(PROMPT).ids) == (["exporter"], [])


def test_both_readers_find_exactly_the_live_turns_of_any_tree(box, monkeypatch):
    rng = random.Random(12)
    for _ in range(150):
        monkeypatch.setattr(transcript, "_BLOCK_BYTES", rng.choice([7, 64, 4096]))
        talk, live = Session(box), []
        for number in range(rng.randint(1, 8)):
            if live and rng.random() < 0.4:
                back = rng.randrange(len(live))
                talk.leaves[None], live = live[back][0], live[:back]
            live.append((talk.leaves[None], number))
            talk.turn("user", f"prompt {number}", **rng.choice([{}, {"toolUseResult": {"uuid": "nested"}}]))
            with talk.transcript.open("a") as file:
                file.write(rng.choice(["", '{"type":"mode"}\n', "junk\n"]))
            talk.turn("assistant", f"answer {number}")
        expected = [f"{kind} {number}" for _, number in live for kind in ("prompt", "answer")]
        assert [turn.text for turn in transcript.recent_turns(str(talk.transcript), 99)] == expected
        turns = (turn_in(record) for record, _ in transcript.live_records_from(str(talk.transcript)))
        assert [turn.text for turn in turns if turn] == expected


def test_a_parent_that_is_missing_is_not_guessed(talk):
    talk.say("hello", "The quokka exporter is flaky. Shall I fix it?")
    talk.leaves[None] = "a record of another file"
    talk.say("hello again", "Shall I begin?")
    assert [turn.text for turn in transcript.recent_turns(str(talk.transcript), 9)] == ["hello again", "Shall I begin?"]


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        (f"{OPENED}\ngo on", "go on"),
        (f"go on\n{OPENED}{OPENED}", "go on"),
        ("<ide_selection>lines:\n<terminal>\nx</ide_selection>\ngo on", "go on"),
        ('<terminal name="a">\nx\n</terminal>\ngo on\n<terminal name="b">y</terminal>', "go on"),
        ('<browser_instruction>x</browser_instruction>\n<browser tabId="1">y</browser>\ngo on', "go on"),
        (f"{OPENED}\n/memory-recall:why", ""),
        ("what is <terminal> for?\n<terminal>x</terminal>", "what is <terminal> for?"),
        ("<browsers>are</browsers> slow", "<browsers>are</browsers> slow"),
        ('<agent-message from="a">\nhello\n</agent-message>', ""),
        ("<agent-message> shows up in my log, why?", "<agent-message> shows up in my log, why?"),
        ("<command-message>ship</command-message>\n<command-name>/kit:ship</command-name>", "/ship"),
        ("<command-name>/clear</command-name>\n<command-args></command-args>", ""),
    ],
)
def test_only_the_users_words_count(prompt, words):
    assert users_words(prompt) == words


def test_a_terminals_text_is_kept_apart():
    assert terminal_text(f'{OPENED}\n<terminal name="a">\nboom\n</terminal>\nwhy?') == "boom"
