"""An edit of ours changes the field that we meant to, and nothing that the user wrote."""

import random
from pathlib import Path

import pytest

from memory.files import ChangedMeanwhile, decode
from memory.library import Library
from memory.notes.front_matter import FrontMatter
from memory.notes.write import edit_fields, with_fields
from tests.support.noise import noise

OTHER_FIELDS = [
    ["owner: the billing team  "],
    ["checked on: a Friday"],
    ['"quoted key": 1'],
    ["Description : Ports: 80 # not 81"],
    ["# a comment"],
    [""],
    ["links:", "  - status: no field of ours", "  - cues"],
    ["about: |", "  status: inside a block", "", "  more"],
    ["flat:", "- a", "- b"],
    ["título: café\u200b"],
]
OUR_FIELD = [
    [],
    ["cues: [a, b]"],
    ["Cues:", "  - a", '  - "b: c"'],
    ["cues:", "- a"],
    ["cues: [a,", "  b", "]"],
    ["cues: >-", "  folded", "  text"],
]


def test_setting_a_field_changes_no_other_byte():
    rng = random.Random(12)

    def text_of(*groups):
        return "".join(margin + line + rng.choice(line_ends) for group in groups for line in group)

    for _ in range(500):
        line_ends, margin = rng.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]]), ""
        opening = rng.choice(["", "\ufeff"]) + text_of(rng.choice([[], [""], ["<!-- banner -->"]]), ["---"])
        closing = text_of([rng.choice(["---", "---  ", "..."])]) + noise(rng) + rng.choice(["", "\r\n", "\r", "\n"])
        margin, others, cut = rng.choice(["", "", "  "]), rng.sample(OTHER_FIELDS, 5), rng.randint(0, 5)
        head, old, tail = text_of(*others[:cut]), text_of(rng.choice(OUR_FIELD)), text_of(*others[cut:], ["type: fix"])
        head, tail = (opening + head, tail + closing) if old else (opening + head + tail, closing)
        cues = [f"x{noise(rng)}x", "plain"]

        changed = with_fields(head + old + tail, {"cues": cues})
        assert (changed[: len(head)], changed[-len(tail) :]) == (head, tail)
        assert changed[len(head) : -len(tail)].count("plain") == 1
        assert FrontMatter(decode(changed.encode())).items("cues")[1:] == ("plain",)
        assert with_fields(changed, {"cues": None}) == with_fields(head + old + tail, {"cues": None}) == head + tail


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Body\r\nmore\n", "---\r\nstatus: retired\r\n---\r\nBody\r\nmore\n"),
        ("\ufeffBody", "\ufeff---\nstatus: retired\n---\nBody"),
        ("<!-- a -->\n---\r\nname: a\n---\n", "<!-- a -->\n---\r\nname: a\nstatus: retired\r\n---\n"),
        ("---\nstatus: a\n  # why\n  b\n---\n", "---\nstatus: retired\n  # why\n---\n"),
        ("---\nstatus: a\nstray words\n---\n", "---\nstatus: retired\nstray words\n---\n"),
        ("---\nchecked on: May\nname: a\n---\n", "---\nchecked on: May\nname: a\nstatus: retired\n---\n"),
    ],
)
def test_where_the_field_goes(text, expected):
    assert with_fields(text, {"status": "retired"}) == expected


@pytest.mark.parametrize(
    ("value", "written"),
    [("a b/c", "a b/c"), ("No", '"No"'), ("a: b", '"a: b"'), ("a ", '"a "'), ("*é", '"*é"'), (True, "true")],
)
def test_a_value_is_quoted_where_yaml_needs_it(value, written):
    assert with_fields("", {"key": value}) == f"---\nkey: {written}\n---\n"


@pytest.mark.parametrize("edit", [{"body": "More."}, {"cues": "[mine]"}, {"status": "accepted"}, {"pinned": "true"}])
def test_a_note_that_was_edited_since_it_was_read_is_left_alone(box, edit):
    box.note("a", "A fact")
    library = Library(str(box.project))
    entry = library.find("a")
    path = box.note("a", "A fact", **edit)
    edited = path.read_bytes()
    with pytest.raises(ChangedMeanwhile):
        library.edit(entry, {"status": "retired"})
    assert path.read_bytes() == edited


def test_an_edit_of_a_field_that_we_do_not_read_is_kept_beside_ours(box):
    box.note("a", "A fact")
    library = Library(str(box.project))
    entry = library.find("a")
    path = box.note("a", "A fact", owner="billing")
    library.edit(entry, {"status": "retired"})
    assert "owner: billing\nstatus: retired\n" in path.read_text()


def test_a_save_between_our_reading_and_our_writing_wins(box):
    path = box.note("a", "A fact")
    with pytest.raises(ChangedMeanwhile):
        edit_fields(str(path), {"status": "retired"}, lambda: path.write_text("Theirs"))
    assert (path.read_text(), list(box.store.iterdir())) == ("Theirs", [path])


def test_add_keeps_the_front_matter_that_it_is_given(box):
    text = "---\n# from the wiki\ndescription: Ports\nasked by: billing\ntags: [a]\n---\nUse 8080."
    saved = Path(box.data("add", "-", "--tags", "b", stdin=text)["path"]).read_text()
    assert saved.startswith("---\n# from the wiki\ndescription: Ports\nasked by: billing\ntags:\n  - a\n  - b\n")
