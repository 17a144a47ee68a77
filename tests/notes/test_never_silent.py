"""What could bring a note back, hide it or garble it is handled, or said on screen."""

import pytest

FACT = "The quokka exporter is flaky without a warm cache"
CONFLICT = "{} ours\nWarm it.\n{}\nSkip it.\n{} theirs\n".format(*(mark * 7 for mark in "<=>"))


@pytest.mark.parametrize(
    ("text", "is_still_forgotten"),
    [
        (FACT, True),
        ("The quokka exporter times out whenever its cache is cold", True),
        ("A new opening. " * 100 + FACT, True),
        ("Invoices are numbered per year", False),
        ("The invoice exporter numbers its pages from zero", False),
    ],
    ids=["same", "reworded", "pushed down", "another", "another with one word shared"],
)
def test_forgetting_outlasts_an_edit_but_not_another_note_in_the_same_file(box, text, is_still_forgotten):
    path = box.write(box.auto / "lesson.md", FACT)
    box.data("forget", "lesson")
    box.write(path, text)
    assert (box.listed() == []) == is_still_forgotten
    box.data("enrich", "--stdin", stdin='{"lesson": ["a cue"]}')
    assert (box.listed() == []) == is_still_forgotten


def test_a_note_that_we_add_inherits_nothing_from_a_deleted_one(box):
    first = box.data("add", FACT, "--name", "lesson", "--cue", "mine")
    box.data("enrich", "--stdin", stdin='{"lesson": ["wombat"]}')
    (box.root / first["path"]).unlink()
    assert box.data("add", FACT, "--name", "lesson")["path"] == first["path"]
    assert box.data("show", "lesson")["cues"] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{FACT}\n{CONFLICT}", "merge conflict"),
        (f"---\ndescription: {FACT}\n{CONFLICT}---\n".replace("\n", "\r\n"), "merge conflict"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull"),
    ],
    ids=["in the body", "in the front matter", "pointer"],
)
def test_what_git_left_in_a_notes_place_is_skipped_with_a_message(box, text, cause):
    box.write(box.store / "quokka-exporter.md", text)
    run = box.ask("why is the quokka exporter flaky")
    assert (run.ids, cause in run.message) == ([], True)


def test_conflict_marks_in_a_code_block_get_a_warning_and_an_underlined_heading_none(box):
    path = box.write(box.store / "exporter.md", f"{FACT}\n```\n{CONFLICT}```\n")
    assert "marks of a merge conflict" in box.ask("why is the quokka exporter flaky").context
    box.write(path, f"Exports\n{'=' * 7}\n{FACT}")
    run = box.ask("why is the quokka exporter flaky")
    assert (run.ids, "merge conflict" in run.stdout) == (["exporter"], False)


@pytest.mark.parametrize(("content", "told"), [(b"junk" * 2000, "was damaged"), (b"", "is empty or gone")], ids=[0, 1])
def test_lost_annotations_are_announced(box, content, told):
    box.note("exporter", FACT, folder=box.auto)
    box.data("forget", "exporter")
    box.write(box.state / "annotations.db", content)
    assert f"{told}, so notes that you had forgotten" in box.ask("why is the quokka exporter flaky").message


@pytest.mark.parametrize("value", ["old # it was sold", "[[Old|the last one]]", "[last](./old.md)", "old#history"])
def test_supersedes_as_people_write_it(box, value):
    box.note("old", "A fact")
    box.note("new", "Another", supersedes=f'"{value}"' if value.startswith("[l") else value)
    assert box.listed() == ["new"]
