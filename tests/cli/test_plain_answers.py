"""What a command says where a bare result would mislead, and what it does not repeat."""

from memory.library import Library


def test_unsetting_a_misspelt_key_prints_no_empty_table(box):
    box.write(box.state / "config.json", {"retrieval": {"max_hint": 0}})
    [line] = box.cli("config", "unset", "retrieval.max_hint").stdout.splitlines()
    assert line.startswith("Removed retrieval.max_hint, ")


def test_notes_that_fail_for_one_cause_share_a_line(box, judged):
    for name in "abc":
        box.note(name, f"The fact called {name}")
    judged.answer("no cues here")
    [line] = [line for line in box.cli("enrich").stderr.splitlines() if "unreadable" in line]
    assert line.startswith("memory: a and 2 other notes: ")
    assert list(box.cli("enrich", "--json").json["failed"]) == ["a", "b", "c"]


def test_check_says_why_it_saw_no_file(box):
    box.note("own", "The logo is teal", folder=box.auto)
    assert "has no notes" in box.cli("check").stderr
    assert box.cli("check", box.auto).stdout.startswith("Checked 1 file")
    box.note("shared", "The font is serif")
    assert box.cli("check").stderr == ""


def test_list_and_reindex_tell_hidden_notes_from_none(box):
    assert box.cli("list").stdout.startswith("No notes. Save one")
    box.note("logo", "The logo is teal", status="retired")
    assert box.cli("list").stdout == "No live notes.\n(1 hidden; --all shows them)\n"
    box.note("font", "The font is serif")
    assert box.cli("reindex").stdout.startswith("Indexed 2 notes (1 hidden)")


def test_show_prints_a_short_note_once(box):
    box.data("add", "--name", "logo", "--pinned", "The logo is teal.")
    said = box.cli("show", "logo").stdout
    assert (said.count("teal"), "pinned: true" in said) == (1, True)
    box.note("font", "The font is serif", "Use Georgia.")
    assert "description: The font is serif" in box.cli("show", "font").stdout


def test_show_says_which_triggers_a_model_wrote(box):
    box.note("pushing", "Lint before you push", avoid="no-verify")
    library = Library(str(box.project))
    library.annotate(library.find("pushing"), model_triggers={"before": ["git push"]})
    lines = box.cli("show", "pushing").stdout.splitlines()
    assert {"before: git push  (written by a model)", "avoid: no-verify"} <= set(lines)
    assert box.data("show", "pushing")["model_triggers"] == ["before"]
