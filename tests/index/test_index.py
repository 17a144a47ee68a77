import gc
import itertools
import os
import random
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from memory import library as library_module
from memory.index import index, rows, sync
from memory.index.query import Query
from memory.library import COMMAND, PROMPT, QUICK, Library


@pytest.fixture(autouse=True)
def settled_files(monkeypatch):
    """A file that has only just been written is read again anyway, which would hide a missed change."""
    monkeypatch.setattr(time, "time_ns", lambda: 0)


def library(box, freshness=PROMPT, folder=""):
    return Library(str(box.project / folder), freshness=freshness)


def found(box, text, freshness=PROMPT):
    return [note.id for note, _ in library(box, freshness).search(Query(text), 50)[1]]


def ids(notes):
    return [note.id for note in notes]


def files_with(box, text):
    return [path.name for path in box.state.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def test_it_follows_added_edited_and_deleted_files(box):
    path = box.note("a", "quokka", folder=box.store / "deep")
    assert found(box, "quokka") == ["a"]
    box.note("a", "wombat, and longer", folder=path.parent)
    assert (found(box, "wombat"), found(box, "quokka")) == (["a"], [])
    shutil.rmtree(path.parent)
    assert found(box, "wombat") == []


def test_after_random_changes_it_agrees_with_the_files(box, monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda: int(time.time() * 1e9))
    rng, words, expected = random.Random(5), ["quokka", "wombat", "numbat"], {}
    for _ in range(80):
        folder, name = box.store / rng.choice([".", "x", "x/y", "xy"]), f"n{rng.randrange(3)}"
        if rng.random() < 0.15 and folder.exists():
            shutil.rmtree(folder)
        else:
            word, status = rng.choice(words), rng.choice(["live", "live", "retired"])
            expected[box.note(name, word, folder=folder, status=status)] = word if status == "live" else None
        word = rng.choice(words)
        paths = {note.path for note, _ in library(box).search(Query(word), 50)[1]}
        assert paths == {str(path) for path, its_word in expected.items() if its_word == word and path.exists()}


@pytest.fixture
def large_store(box, monkeypatch):
    monkeypatch.setattr(index, "FILES_CHECKED_PER_PROMPT", 4)
    monkeypatch.setattr(index, "MAX_WATCHED_FILES", 4)
    box.fillers(10)
    box.note("rule", "Lint first", before="git push")
    assert library(box, COMMAND).count() == 11


def edit_all(box):
    for number in range(10):
        box.note(f"filler-{number}", f"quokka {number}")


def test_prompts_check_a_large_store_in_rotation(box, large_store):
    for _ in range(2):
        edit_all(box)
        counts = [len(found(box, "quokka")) for _ in range(3)]
        assert 0 < counts[0] < counts[1] < counts[2] == 10
        box.fillers(10)
        library(box, COMMAND).count()


def test_a_command_checks_every_file(box, large_store):
    edit_all(box)
    assert len(found(box, "quokka", COMMAND)) == 10


def test_a_tool_event_checks_new_files_and_those_with_triggers(box, large_store):
    watched = [os.path.basename(path) for path, _ in library(box, QUICK).watched_paths()]
    assert {".memory", "rule.md", "annotations.db", "config.json", "stores.json"} <= set(watched)
    assert "filler-1.md" not in watched
    edit_all(box)
    box.note("rule", "Lint first", before="git commit")
    box.note("new", "Plan first", before="terraform apply")
    assert library(box, QUICK).trigger_keywords() == {"before": ["apply", "commit"]}
    assert found(box, "quokka", QUICK) == []


def test_a_note_that_is_found_is_checked_first(box, large_store):
    box.note("filler-5", "Topic5x", status="retired")
    assert found(box, "topic5x", QUICK) == []


def test_an_unchanged_store_is_not_read_again(box, large_store, monkeypatch):
    monkeypatch.setattr(sync, "Sync", None)
    assert [found(box, "topic5x", freshness) for freshness in (COMMAND, PROMPT, QUICK)] == [["filler-5"]] * 3


def allow(monkeypatch, *, reading=10**6, tokenising=10**6, clock="process_time"):
    """Each look at the clock takes a second."""
    ticks = itertools.count(step=sync.MAX_SLOWDOWN if clock == "monotonic" else 1)
    monkeypatch.setattr(time, clock, lambda: next(ticks))
    monkeypatch.setattr(sync, "READING_SECONDS", reading)
    monkeypatch.setattr(sync, "TOKENISING_SECONDS", tokenising)


@pytest.mark.parametrize("clock", ["process_time", "monotonic"])
def test_a_first_index_has_every_trigger_at_once_and_is_searchable_newest_first(box, monkeypatch, clock):
    os.utime(box.note("rule", "Lint first", before="git push", pinned="true"), (1, 1))
    os.utime(box.note("new-advice", "Use a wombat", supersedes="n5"), (2, 2))
    for number in range(6):
        os.utime(box.note(f"n{number}", f"quokka {number}"), (10 + number,) * 2)
    allow(monkeypatch, tokenising=1.5, clock=clock)
    first = library(box)
    assert ids(first.with_trigger("pinned")) == ids(first.with_trigger("before", "git push")) == ["rule"]
    assert [note.id for note, _ in first.search(Query("quokka"), 50)[1]] == ["n4", "n3"]
    assert "memory reindex" in first.gaps()[0]
    assert first.watched_paths() == []
    assert [len(found(box, "quokka")) for _ in range(3)] == [4, 5, 5]
    assert library(box).gaps() == []


def test_a_note_waits_until_all_that_could_supersede_it_is_read(box, monkeypatch):
    box.note("mine", "quokka", folder=box.auto)
    os.utime(box.note("new-advice", "Use a wombat", supersedes="old-advice"), (1, 1))
    box.fillers(30)
    os.utime(box.note("old-advice", "quokka advice"), (2**31, 2**31))
    allow(monkeypatch, reading=25)
    first = library(box)
    assert [note.id for note, _ in first.search(Query("quokka"), 50)[1]] == ids(first.live()) == ["mine"]
    assert [found(box, "quokka") for _ in range(3)] == [["mine"]] * 3
    assert found(box, "wombat") == ["new-advice"]


def test_a_store_past_the_limit_is_refused_and_the_others_work(box, monkeypatch):
    monkeypatch.setattr(sync, "MAX_FILES", 10)
    box.fillers(11)
    box.note("a", "quokka", folder=box.auto)
    run = box.cli("list", "--json")
    assert [note["id"] for note in run.json] == ["a"]
    assert "limit of notes" in run.stderr


def test_a_new_entry_of_a_log_is_the_only_one_tokenised(box, monkeypatch):
    log = "".join(f"## 2026-01-{day:02} Batch {day} failed\nMind part{day}y.\n\n" for day in range(1, 9))
    box.write(box.store / "lessons.md", log)
    assert library(box).count() == 8
    tokenised = []
    monkeypatch.setattr(rows, "language_of", lambda text: tokenised.append(text) or "")
    box.write(box.store / "lessons.md", "## 2026-02-01 Kiln\nIt reads low.\n\n" + log)
    assert (library(box).count(), len(tokenised)) == (9, 1)


def test_hidden_notes_are_counted_without_whole_logs(box):
    box.write(box.store / "lessons.md", "## 2026-01-01 Kiln\nIt reads low.\n\n## 2026-01-02 Glaze\nIt runs.\n")
    box.note("old", "A fact", status="retired")
    notes = library(box)
    assert (notes.count(), notes.count_hidden(), len(notes.notes())) == (2, 1, 3)


def test_fields_are_weighted(box):
    box.fillers(10)
    box.note("in-body", "One thing", "Some quokka text")
    box.note("in-description", "The quokka thing", "Some other text")
    box.note("in-cues", "One thing", "Some other text", cues="[quokka]")
    box.note("in-tags", "One thing", "Some other text", tags="wombat")
    assert box.found("quokka") == ["in-cues", "in-description", "in-body"]
    assert box.found("wombat") == ["in-tags"]


def test_search_honours_a_large_limit(box):
    box.fillers(200)
    assert len(box.data("search", "holds", "--limit", "150")) == 150


def test_a_repository_cannot_take_every_place_in_a_search(box):
    box.note("mine", "Some words about a quokka and much else", folder=box.auto)
    for number in range(40):
        box.note(f"quokka-{number}", f"quokka {number}", cues="[quokka]")
    assert "mine" not in ids(note for note, _ in library(box).search(Query("quokka"), 5)[1])
    assert ids(note for note, _ in library(box).search(Query("quokka"), 5, own=1)[1])[5:] == ["mine"]


def test_minor_terms_do_not_take_the_shortlist(box):
    for number in range(45):
        box.note(f"major-{number}", f"quokka item{number}")
        box.note(f"minor-{number}", f"lime{number % 9} plum{number % 9} item{number}")
    minor = " ".join(f"lime{number} plum{number}" for number in range(9))
    _, matches = library(box).search(Query("quokka", (minor, 0.02)), 3)
    assert [note.id[:5] for note, _ in matches] == ["major"] * 3


def test_filling_puts_rules_first_and_then_the_users_own(box):
    box.note("fact", "A fact")
    box.note("mine", "My fact", folder=box.auto)
    box.note("rule", "A rule", type="feedback")
    box.note("retired", "An old rule", type="feedback", status="retired")
    assert ids(library(box).fill(5)) == ["rule", "mine", "fact"]
    assert ids(library(box).fill(1, {library(box).find("rule").version})) == ["mine"]


def test_a_repositorys_triggers_come_last_and_a_cut_is_reported(box, monkeypatch):
    monkeypatch.setattr(library_module, "MAX_TRIGGERED_FROM_A_REPOSITORY", 2)
    for number in range(3):
        box.note(f"a{number}", f"Their rule {number}", before="git push")
        box.note(f"b{number}", f"My rule {number}", before="git push", folder=box.auto)
    notes = library(box, QUICK)
    assert (notes.with_trigger("before", "git status"), notes.gaps()) == ([], [])
    assert ids(notes.with_trigger("before", "GIT PUSH")) == ["b0", "b1", "b2", "a0", "a1"]
    assert "not checked" in notes.gaps()[0]


def test_triggers_in_an_annotation_are_in_the_table(box):
    box.note("rule", "Lint first", folder=box.auto)
    notes = library(box, COMMAND)
    notes.annotate(notes.find("rule"), model_triggers={"before": ["git push"]})
    assert [note.before for note in library(box, QUICK).with_trigger("before", "git push")] == [("git push",)]


def test_a_replacement_inherits_triggers_for_as_long_as_it_replaces(box):
    def blockers():
        return [(note.id, tuple(note.before)) for note in library(box).with_trigger("before", "git push; git commit")]

    box.note("first", "Ask Dana", before="git push")
    box.note("second", "Ask Priya", supersedes="first")
    third = box.note("third", "Ask anyone", supersedes="second")
    assert blockers() == [("third", ("git push",))]
    box.note("first", "Ask Dana now", before="git commit")
    assert blockers() == [("third", ("git commit",))]
    third.unlink()
    assert blockers() == [("second", ("git commit",))]
    (box.store / "first.md").unlink()
    assert (blockers(), library(box).trigger_keywords()) == ([], {})


@pytest.mark.parametrize("status", ["live", "retired"])
def test_a_deleted_notes_text_leaves_every_index(box, monkeypatch, status):
    monkeypatch.setattr(sync, "_MOST_NOTES_ALWAYS_MERGED", 0)
    box.fillers(30)
    box.note("other", "A fact", folder=box.project / "package/.memory")
    door = box.note("door", "The code is zanzibarquux", "Or zanzibarquux. " * 500)
    assert library(box, folder="package").count() == library(box).count() + 1
    # On Windows a file cannot be deleted while a connection to it awaits collection.
    gc.collect()
    box.note("door", "The code is zanzibarquux", status=status)
    assert bool(found(box, "zanzibarquux")) == (status == "live")
    door.unlink()
    assert len(files_with(box, "anzibarquux")) == 2
    assert (found(box, "zanzibarquux"), files_with(box, "anzibarquux")) == ([], [])


def test_edited_text_leaves_a_small_index(box):
    box.note("door", "The code is zanzibarquux")
    assert found(box, "zanzibarquux")
    box.note("door", "The code is in the safe")
    assert (found(box, "zanzibarquux"), files_with(box, "anzibarquux")) == ([], [])


def test_a_deleted_entrys_text_leaves_the_index(box, monkeypatch):
    monkeypatch.setattr(sync, "_MOST_NOTES_ALWAYS_MERGED", 0)
    log = "## 2026-01-01 Kiln\nIt reads low.\n\n## 2026-01-02 Glaze\nIt runs.\n\n"
    box.write(box.store / "lessons.md", log + "## 2026-01-03 Door\nThe code is zanzibarquux.\n")
    assert found(box, "zanzibarquux")
    box.write(box.store / "lessons.md", log)
    assert (found(box, "zanzibarquux"), files_with(box, "anzibarquux")) == ([], [])


def test_a_new_index_clears_unused_caches_and_earlier_schemas_but_no_current_index(box):
    box.note("other", "A fact", folder=box.project / "package/.memory")
    current = library(box, folder="package")
    current.count()
    os.utime(box.write(box.state / "cache/unused.watch", "x"), (0, 0))
    with closing(sqlite3.connect(box.state / "cache/earlier.db")) as earlier:
        earlier.execute("CREATE TABLE files (id, path, signature)")
    new = library(box)
    new.count()
    assert set(map(str, (box.state / "cache").iterdir())) == {current.index_path, new.index_path}


def test_damage_inside_a_row_rebuilds_the_index(box, capsys):
    box.note("a", "quokka")
    assert found(box, "quokka") == ["a"]
    with closing(sqlite3.connect(library(box).index_path)) as db, db:
        db.execute("UPDATE documents SET document = 'x'")
    gc.collect()
    assert found(box, "quokka") == ["a"]
    assert "rebuilding" in capsys.readouterr().err


@pytest.mark.parametrize("is_current", [True, False])
def test_a_locked_index_is_used_only_if_it_is_current(box, large_store, monkeypatch, is_current):
    monkeypatch.setattr(index, "HOOK_WAIT_SECONDS", 0)
    notes = library(box)
    with closing(sqlite3.connect(notes.index_path)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        if not is_current:
            box.note("new", "quokka")
        assert (notes.count(), notes.is_in_memory) == ((11, False) if is_current else (12, True))
