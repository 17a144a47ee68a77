import contextlib
import os
import random
import re

import pytest

from memory.errors import UserError
from memory.notes.note import Note
from memory.notes.parse import parse_markdown, read_notes
from memory.notes.stores import Store
from memory.notes.write import compose, with_fields
from memory.project import Project
from memory.text.strings import visible
from tests.support.noise import noise

CLEAN = "---\nname: ports\ndescription: Ports: use 8080 #not 80\ntags: [net, dev box]\ntype: fix\n---\n\nThe body.\n"


def facts(note):
    return note.name, note.description, note.tags, note.type, note.body


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n"),
        "\n\n" + CLEAN,
        "<!-- a\nbanner -->\n" + CLEAN,
        "# a comment\n" + CLEAN,
        CLEAN.replace("name:", "TITLE:").replace("description:", "Description :"),
        CLEAN.replace("[net, dev box]", "net, 'dev box'"),
        CLEAN.replace("[net, dev box]", '\n  - net\n  - "dev box"'),
        CLEAN.replace("[net, dev box]", "\n- net\n- dev box"),
        CLEAN.replace("type: fix", "metadata:\n  type: fix"),
        CLEAN.replace("Ports: use 8080 #not 80", '"Ports: use 8080 #not 80"'),
        CLEAN.replace("Ports: use 8080 #not 80", ">-\n  Ports: use\n  8080 #not 80"),
    ],
)
def test_a_note_as_people_save_it(box, text):
    [note] = read_notes(str(box.write(box.store / "ports.MD", text)), Store("project", str(box.store), Project(".")))
    assert facts(note) == ("ports", "Ports: use 8080 #not 80", ("net", "dev box"), "fix", "The body.")
    assert box.listed() == ["ports"]


def test_a_note_without_front_matter():
    note = parse_markdown("a.md", "# Ports\n\n---\n\nUse 8080.\n\n---\nMore.")
    assert (note.name, note.description) == ("Ports", "")
    assert note.body.endswith("Use 8080.\n\n---\nMore.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("café".encode("latin-1"), "not UTF-8"),
        ("café".encode("utf-16"), "not UTF-8"),
        ("---\nname: open\nThe body.", "no closing ---"),
        ("---\nexpires: 01/02/2027\n---\nThe body.", "YYYY-MM-DD"),
        (b"x" * 2_000_001, "limit of 2,000,000 bytes"),
        ("\n", "empty"),
    ],
    ids=range(6),
)
def test_an_unusable_note_is_named_with_its_cause_and_the_others_work(box, content, cause):
    box.write(box.store / "broken.md", content)
    box.note("ports", "The dev server listens on port 8080")
    first, second = (box.ask("which port does the dev server listen on") for _ in range(2))
    assert first.ids == second.ids == ["ports"]
    assert re.search(f"broken.md is skipped: .*{cause}", first.message)
    assert "broken.md" in second.stderr
    assert "broken.md" not in second.message


def test_a_pipe_and_a_name_that_is_not_utf8_do_not_stop_the_others(box):
    os.mkfifo(box.store / "pipe.md")
    box.write(box.store / os.fsdecode(b"caf\xe9.md"), "Text.")
    box.note("ports", "The dev server listens on port 8080")
    run = box.ask("dev server port")
    assert run.ids == ["ports"]
    assert "not a regular file" in run.stderr
    assert "is not UTF-8" in run.stderr


def test_any_text_is_read_or_refused():
    rng = random.Random(3)
    for _ in range(2000):
        body = noise(rng).replace("---", "").replace("...", "").strip()
        with contextlib.suppress(UserError):
            assert parse_markdown("1.md", f"---\nname: x\n{noise(rng)}\n---\n{body}").body.endswith(body)


def test_what_is_written_reads_back():
    rng = random.Random(4)
    for _ in range(1000):
        name, description, kind, *tags = (visible(f"{noise(rng)}x").strip() for _ in range(5))
        note = Note(body=noise(rng).strip(), name=name, description=description, type=kind, tags=tuple(tags))
        assert facts(parse_markdown("", compose(note))) == facts(note)


def test_setting_and_removing_a_field_leaves_the_text_as_it_was():
    for text in (CLEAN, "No front matter.\n", "<!-- banner -->\n---\n  name: indented\n---\nBody"):
        changed = with_fields(text, {"cues": ["a: b", "c"]})
        assert parse_markdown("", changed).cues == ("a: b", "c")
        assert facts(parse_markdown("", changed)) == facts(parse_markdown("", text))
        assert with_fields(changed, {"cues": None}) == text


def test_every_real_note_parses_with_its_description_whole(data):
    paths = list(data.glob("stores/*/memories/*.md"))
    assert len(paths) == 467
    described = 0
    for path in paths:
        [note] = read_notes(str(path), Store("project", str(path.parent), Project(".")))
        line = re.search(r"^description: *(.+)$", path.read_text(encoding="utf-8")[:5000], re.M)
        if line:
            described += 1
            assert re.findall(r"[^\W_]+", note.description) == re.findall(r"[^\W_]+", line[1]), path
        assert note.body
    assert described > 450
