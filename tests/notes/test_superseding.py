"""Which note a name stands for, and which notes a chain hides."""

import os
import random

import pytest

from memory.notes.visibility import MAX_SUPERSEDES, referenced_id, superseders


def hidden(box):
    return {note["id"]: note["hidden"] for note in box.data("list", "--all")}


def reachable(targets, start):
    seen, waiting = set(), [start]
    while waiting:
        new = set(targets[waiting.pop()]) - seen
        seen |= new
        waiting += new
    return seen


def test_a_note_is_hidden_by_the_live_notes_that_lead_to_it_and_that_it_does_not_lead_back_to():
    rng = random.Random(13)
    for _ in range(300):
        notes = range(rng.randint(1, 8))
        targets = {note: rng.choices(notes, k=rng.randint(0, 2)) for note in notes}
        live = {note for note in notes if rng.random() < 0.7}
        found = superseders(targets, live.__contains__)
        for note in notes:
            heads = [head for head in live if note in reachable(targets, head) and head not in reachable(targets, note)]
            assert sorted(found[note]) == sorted(heads)


def test_the_head_of_a_long_chain_comes_first():
    found = superseders({note: [note + 1] for note in range(5000)}, lambda note: True)
    assert (found[0], found[5000]) == ([], list(range(8)))


@pytest.mark.parametrize(
    ("reference", "name"),
    [
        ("./Old Note.md", "old-note"),
        ("[[old|why]]", "old"),
        ("[the [first](a) one](../old.md#Why)", "../old#why"),
        ("rule.mdc", "rule"),
        ("record.json", "record"),
        ("v1.2", "v1.2"),
    ],
)
def test_the_id_in_a_reference(reference, name):
    assert referenced_id(reference) == name


@pytest.mark.parametrize(
    ("reference", "superseded"),
    [
        ("v1.2", ["auto/v1.2"]),
        ("docs/v1.2.md", ["auto/v1.2"]),
        ("project/deep/v1.2", ["project/deep/v1.2"]),
        ("memory/v1.2", ["memory/v1.2"]),
        ("global/v1.2", []),
        ("project/elsewhere/v1.2", []),
    ],
)
def test_of_several_notes_with_one_name_only_the_one_that_is_meant_is_hidden(box, reference, superseded):
    for folder in (box.auto, box.store / "deep", box.project / ".claude/memory"):
        box.note("v1.2", f"A fact in {folder}", folder=folder)
    box.note("new", "Another", folder=box.auto, supersedes=reference)
    assert [name for name, reason in hidden(box).items() if reason] == superseded


def test_each_note_has_its_own_id_and_the_only_live_one_keeps_the_short_one(box):
    box.note("A b", "A fact")
    box.note("a-b", "Another", expires="2001-02-03")
    box.note("a:b", "A third", status="retired")
    assert hidden(box) == {"A-b": None, "project/a-b": "expired on 2001-02-03", "project/a-b~2": "retired"}


def test_the_main_checkouts_copy_of_a_worktrees_note_is_hidden_and_hides_nothing(box):
    worktree = box.worktree()
    box.note("fact", "A fact", supersedes="old")
    box.note("old", "An old fact")
    box.note("fact", "A fact", folder=worktree / ".memory", status="retired")
    os.chdir(worktree)
    assert hidden(box) == {"fact": "retired", "old": None, "project/fact": "shadowed by this worktree's copy"}
    assert "from the main checkout" in box.cli("restore", "project/fact").stderr


def test_a_note_supersedes_no_more_than_the_limit(box):
    box.note("last", "A fact")
    box.note("beyond", "A fact")
    box.note("new", "Another", supersedes=", ".join(["nobody"] * (MAX_SUPERSEDES - 1) + ["last", "beyond"]))
    assert box.listed() == ["beyond", "new"]
