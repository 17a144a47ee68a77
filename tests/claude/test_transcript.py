import json
import random

import pytest

from memory.claude import transcript
from memory.claude.prompts import users_words
from memory.claude.transcript import recent_turns, records_from, turn_in
from memory.text.strings import visible
from tests.support.noise import noise
from tests.support.sandbox import ROOT, Chat


def turns_of(path, count=50):
    return [(turn.role, turn.text) for turn in recent_turns(str(path), count)]


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


@pytest.mark.parametrize(
    "record",
    [
        user("x", isMeta=True),
        user("x", isCompactSummary=True),
        user("x", isSidechain=True),
        user("x", type="api-request-blob"),
        user([{"type": "tool_result", "content": "x"}, {"type": "image"}]),
        user("<task-notification>x"),
        user("<local-command-stdout>x"),
        user("<bash-input>ls"),
        user("[Request interrupted by user]"),
        user("<command-name>/clear</command-name><command-args></command-args>"),
        user("<recalled-notes>\nx\n</recalled-notes>"),
        {"type": "assistant", "message": {"content": [{"type": "thinking", "thinking": "x"}, {"type": "tool_use"}]}},
        {"type": "assistant", "message": {"model": "<synthetic>", "content": "x"}},
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["x"]}},
        {"type": ["user"], "message": 3},
    ],
)
def test_what_is_not_conversation(box, record):
    assert turns_of(Chat(box).append(record).transcript) == []


def test_what_is(box):
    chat = Chat(box).append({"type": "human", "content": "flat"})
    chat.append({**user("nested"), "content": "not this"}).turn("assistant", "one").turn("assistant", "two")
    chat.append({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "queued"}})
    chat.turn(
        "user", "<command-message>x</command-message>\n<command-name>/x</command-name><command-args>args</command-args>"
    )
    expected = [("user", "flat"), ("user", "nested"), ("assistant", "one\ntwo"), ("user", "queued"), ("user", "args")]
    assert turns_of(chat.transcript) == expected
    assert turns_of(chat.transcript, 3) == expected[2:]


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("/deploy the\nshop", "the\nshop"),
        ("/other:skill", "/skill"),
        ("/memory-recall:search ports", ""),
        ("/usr/bin/env fails", "/usr/bin/env fails"),
        ("what is a <task-notification>?", "what is a <task-notification>?"),
    ],
)
def test_the_users_words(prompt, words):
    assert users_words(prompt) == words


def test_our_skills_are_known_by_their_short_names_too():
    names = [folder.name for folder in (ROOT / "skills").iterdir()]
    assert [users_words(f"/{name} some words") for name in names] == [""] * 8


def test_both_readers_find_exactly_the_turns_among_any_noise(box, monkeypatch):
    rng, path = random.Random(6), box.root / "t.jsonl"
    for _ in range(200):
        monkeypatch.setattr(transcript, "_BLOCK_BYTES", rng.choice([1, 7, 64, 4096]))
        texts = [visible(f"a{noise(rng)}z") for _ in range(rng.randint(0, 5))]
        lines = []
        for text in texts:
            lines += [json.dumps(user(text), ensure_ascii=rng.random() < 0.5).encode(), rng.randbytes(20), b"[1]"]
        ending = rng.choice([b"\n", b"\r\n"])
        path.write_bytes(rng.choice([b"", b"\xef\xbb\xbf"]) + ending.join([*lines, b'{"type": "user", "mess']))
        assert turns_of(path) == [("user", text) for text in texts]
        assert [turn_in(record).text for record, _, _ in records_from(str(path))] == texts


def test_real_transcripts_give_only_conversation(data):
    for path in data.glob("claude-code/*.jsonl"):
        turns = turns_of(path, 1000)
        assert bool(turns) != ("sidechain" in path.name), path
        for _, text in turns:
            marks = ("<command-", "<local-", "<bash-", "<task-not", "<memories>", "[Request int", "being continued")
            assert not any(mark in text for mark in marks), (path, text)
