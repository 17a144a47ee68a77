"""What the user decided about a note follows that note, and its text does not outlive it."""

from pathlib import Path

import pytest

from memory.library import Library
from memory.notes.annotations import Annotations, inherit_triggers, with_annotation
from memory.notes.note import Note
from memory.notes.stores import Store
from memory.project import Project

FACT = "The quokka exporter is flaky without a warm cache"
PROMPT = "why is the quokka exporter flaky without a warm cache"
KILN = "## 2031-04-01 The kiln sensor reads low\nWarm the probe.\n\n"
GLAZE = "## 2031-04-02 Glaze orders need a number\nAsk finance.\n\n"
EXPORTER = f"## 2031-04-03 {FACT}\nWarm it.\n\n"
OTHER_TOPICS = "## Kiln\nWarm the probe.\n\n## Glaze\nAsk finance.\n\n"


def files_with(box, word):
    return [path.name for path in box.state.rglob("*") if path.is_file() and word in path.read_bytes()]


def annotate(box, name, **fields):
    library = Library(str(box.project))
    library.annotate(library.find(name), **fields)


def live_text(box):
    return " ".join(note.body for note in Library(str(box.project)).live())


def test_a_deleted_note_leaves_neither_its_text_nor_its_name(box):
    path = Path(box.data("add", "The door code is zanzibar")["path"])
    annotate(box, str(path), claim="It is zanzibar", source="user: zanzibar", cues=["zanzibar door"])
    log = box.write(box.auto / "lessons.md", "- The gate code is zanzibar\n- The shed is open\n- Mind the step\n")
    box.data("forget", "lessons#the-gate-code-is-zanzibar")
    path.unlink()
    box.write(log, "- The shed is open\n- Mind the step\n")
    box.data("reindex")
    assert files_with(box, b"zanzibar") == []


def test_decisions_and_cues_wait_for_a_file_that_is_on_another_branch(box):
    path = box.note("exporter", FACT, folder=box.project / ".claude/memory")
    decided = {"status": "retired", "triggers": {"before": ["make export"]}, "cues": ["numbat"]}
    annotate(box, "exporter", **decided)
    text = path.read_text()
    path.unlink()
    box.data("reindex")
    box.write(path, text)
    note = Library(str(box.project)).find("exporter")
    assert (str(note.hidden), note.before, note.all_cues) == ("retired", ("make export",), ("numbat",))


def test_a_move_takes_along_all_but_what_stays_and_loses_nothing_at_the_new_place(box):
    annotations, note = Annotations(wait=1), Note(body=FACT)
    changes = {
        "/old/a.md": {"status": "retired", "replaced_by": "/old/b.md"},
        "/new/a.md": {"cues": ["numbat"]},
        "/old/nested/c.md": {"status": "retired"},
        "/older/d.md": {"replaced_by": "/new/b.md"},
    }
    annotations.update([(str(Path(key)), note, fields) for key, fields in changes.items()])
    annotations.move(str(Path("/old")), str(Path("/new")), lambda key: "nested" in key)
    old, new, nested, other = (annotations.of(str(Path(key)), note) for key in changes)
    assert (old, new["status"], new["cues"], nested["status"]) == ({}, "retired", ["numbat"], "retired")
    assert new["replaced_by"] == other["replaced_by"]


def test_feedback_and_triggers_stay_with_the_old_entries_when_a_note_grows_into_a_log(box):
    path = box.write(box.auto / "studio.md", KILN + EXPORTER)
    wrong = {"verdict": "wrong", "prompt": PROMPT, "date": "2031-04-04"}
    annotate(box, "studio", feedback=[wrong], triggers={"before": ["make fire"]})
    box.write(path, KILN + EXPORTER + GLAZE)
    assert box.ask(PROMPT).ids == []
    triggered = [note.date for note in Library(str(box.project)).live() if note.before == ("make fire",)]
    assert sorted(triggered) == ["2031-04-01", "2031-04-03"]


def test_a_forgotten_section_stays_so_when_a_second_bullet_splits_it(box):
    path = box.write(box.store / "lessons.md", f"{OTHER_TOPICS}## Exports\n\n- {FACT}\n")
    box.data("forget", "lessons#exports")
    box.write(path, f"{OTHER_TOPICS}## Exports\n\n- Invoices go out monthly\n- {FACT}\n")
    assert ("Invoices" in live_text(box), FACT in live_text(box)) == (True, False)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("studio", KILN + EXPORTER + GLAZE, KILN + EXPORTER),
        (
            "lessons",
            f"{OTHER_TOPICS}## Exports\n- Invoices go out monthly\n- {FACT}\n",
            f"{OTHER_TOPICS}## Exports\nMind these.\n\n- Invoices go out monthly\n- {FACT}\n",
        ),
        ("studio", f"{KILN}{EXPORTER}{'A long story. ' * 100}\n{GLAZE}", f"{KILN}{EXPORTER}{'A long story. ' * 100}"),
    ],
    ids=["no longer a log", "a larger entry", "a long entry"],
)
def test_a_forgotten_entry_hides_the_note_that_it_becomes_part_of(box, name, before, after):
    path = box.write(box.store / f"{name}.md", before)
    box.data("forget", *box.found("quokka"))
    box.write(path, after)
    [hidden] = [note for note in box.data("list", "--all") if note["hidden"]]
    assert (hidden["hidden"], FACT in live_text(box)) == ("part of its text was forgotten", False)
    box.write(path, after.replace(FACT, f"It is no longer true that {FACT}" if len(after) < 1000 else "Other words"))
    assert not any(note["hidden"] for note in box.data("list", "--all"))
    box.write(path, after)
    box.data("restore", hidden["id"])
    assert FACT in live_text(box)


@pytest.mark.parametrize(
    "grown",
    [
        f"{OTHER_TOPICS}## Exports\n- {FACT}\n\n## Exports\n- Invoices go out monthly\n",
        f"## Exports\n- Invoices go out monthly\n\n{OTHER_TOPICS}## Exports\n- {FACT}\n",
        f"{OTHER_TOPICS}## Exports\n\n- Invoices go out monthly\n- {FACT}\n",
    ],
    ids=["namesake below", "namesake above", "second bullet"],
)
def test_a_superseded_entry_stays_hidden_as_its_log_grows(box, grown):
    path = box.write(box.store / "lessons.md", f"{OTHER_TOPICS}## Exports\n- {FACT}\n")
    box.note("new", "The cache warms itself", supersedes=Library(str(box.project)).find("lessons#exports").reference)
    box.write(path, grown)
    assert ("Invoices" in live_text(box), FACT in live_text(box)) == (True, False)


def test_a_reference_by_title_alone_means_the_oldest_namesake(box):
    new, old = (
        "## Exports\nDate: 2031-05-01\n\nInvoices go out monthly\n\n",
        f"## Exports\nDate: 2031-04-01\n\n{FACT}\n",
    )
    box.write(box.store / "lessons.md", new + OTHER_TOPICS + old)
    box.note("new", "The cache warms itself", supersedes="lessons#exports")
    assert ("Invoices" in live_text(box), FACT in live_text(box)) == (True, False)


@pytest.mark.parametrize(
    ("in_file", "annotation", "before", "by_model"),
    [
        (("a",), {"triggers": {"before": ["b"]}}, ("a", "b"), ()),
        (("a", "b"), {"removed_triggers": {"before": ["a"]}}, ("b",), ()),
        (("a",), {"model_triggers": {"before": ["m"]}}, ("a",), ()),
        ((), {"model_triggers": {"before": ["m"]}}, ("m",), ("before",)),
        ((), {"model_triggers": {"before": ["m"]}, "removed_triggers": {"before": []}}, (), ()),
        ((), {"model_triggers": {"files": ["m"]}, "triggers": {"avoid": ["x"]}}, (), ()),
    ],
)
def test_a_models_triggers_fill_only_what_the_user_left_open(in_file, annotation, before, by_model):
    note = with_annotation(Note(before=in_file), annotation)
    assert (note.before, note.files, note.model_triggers) == (before, (), by_model)


def test_what_a_replacement_inherits():
    old = Note(before=("a",), pinned=True, store=Store("project", "x", Project("."), from_repository=True))
    heir = inherit_triggers(Note(before=("m",), model_triggers=("before",)), [old])
    assert (heir.before, heir.pinned, heir.model_triggers, heir.inherits_from_repository) == (("a",), True, (), True)
    assert inherit_triggers(Note(files=("m",), model_triggers=("files",)), [old._replace(avoid=("x",))]).files == ()
    assert inherit_triggers(Note(errors=("e",)), [old]) == Note(errors=("e",))
    assert inherit_triggers(Note(cleared_triggers=("before",)), [old]).before == ()


def test_a_chain_passes_on_the_triggers_that_were_set_last(box):
    box.note("first", "Ask Dana", before="make plan")
    box.note("second", "Ask Priya", before="make apply", supersedes="first")
    box.note("third", "Ask the team", supersedes="second")
    box.note("fourth", "Ask in the channel", supersedes="third")
    assert [(note.id, note.before) for note in Library(str(box.project)).live()] == [("fourth", ("make apply",))]
