import os
import random
import shutil
import time

import pytest

from memory.index import freshness, indexing
from memory.index.bm25f import rarity
from memory.index.query import Query
from memory.index.ranking import _expression
from memory.library import Library


def as_the_hook(box, text, budget=1.0):
    return [entry.id for entry, _ in Library(str(box.project), budget=budget).index.search(Query(text), 50)[1]]


def settle():
    """A file that has only just been written is read again anyway, which would hide a missed change."""
    time.sleep(0.05)


def test_it_follows_added_edited_and_deleted_files(box):
    path = box.note("a", "quokka", folder=box.store / "deep")
    settle()
    assert as_the_hook(box, "quokka") == ["a"]
    before = path.stat()
    path.write_text(path.read_text().replace("quokka", "wombat"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert as_the_hook(box, "wombat") == ["a"]
    assert as_the_hook(box, "quokka") == []
    shutil.rmtree(path.parent)
    assert as_the_hook(box, "wombat") == []


def test_after_random_changes_it_agrees_with_the_files(box):
    rng, words, expected = random.Random(5), ["quokka", "wombat", "numbat"], {}
    for _ in range(150):
        folder, name = box.store / rng.choice([".", "x", "x/y", "xy"]), f"n{rng.randrange(3)}"
        if rng.random() < 0.15 and folder.exists():
            shutil.rmtree(folder)
        else:
            word, status = rng.choice(words), rng.choice(["live", "live", "retired"])
            expected[box.note(name, word, folder=folder, status=status)] = word if status == "live" else None
        word = rng.choice(words)
        found = Library(str(box.project), budget=1).index.search(Query(word), 50)[1]
        assert {entry.path for entry, _ in found} == {str(p) for p, w in expected.items() if w == word and p.exists()}


def test_in_a_large_store_an_edit_shows_within_the_stated_bound(box):
    box.fillers(2500)
    settle()
    box.data("reindex")
    box.note("added", "numbat")
    assert as_the_hook(box, "numbat") == ["added"]
    box.note("filler-1500", "Topic1500x", status="retired")
    assert as_the_hook(box, "topic1500x") == []
    for number in (0, 1200, 2499):
        box.note(f"filler-{number}", "quokka")
    assert len([as_the_hook(box, "quokka") for _ in range(3)][-1]) == 3


@pytest.mark.parametrize(("clock", "tick"), [("process_time", 1), ("monotonic", indexing.MOST_SLOWDOWN)])
def test_a_first_index_goes_on_across_prompts_newest_first(box, monkeypatch, clock, tick):
    for number in range(6):
        os.utime(box.note(f"n{number}", "quokka"), (number, number))
    settle()
    ticks = iter(range(0, 10**6, tick))
    monkeypatch.setattr(time, clock, lambda: next(ticks))
    first = Library(str(box.project), budget=7.5).index
    partial = [entry.id for entry, _ in first.search(Query("quokka"), 50)[1]]
    assert "n5" in partial
    assert "n0" not in partial
    assert "memory reindex" in first.gaps()[0]
    assert len(as_the_hook(box, "quokka", budget=7.5)) == 6


def test_a_store_past_the_limit_is_refused_and_the_others_work(box, monkeypatch):
    monkeypatch.setattr(indexing, "MAX_FILES", 10)
    box.fillers(11)
    box.note("a", "quokka", folder=box.auto)
    run = box.cli("list", "--json")
    assert [note["id"] for note in run.json] == ["a"]
    assert "limit of notes" in run.stderr


def test_fields_are_weighted(box):
    box.fillers(10)
    box.note("in-body", "One thing", "Some quokka text")
    box.note("in-description", "The quokka thing", "Some other text")
    box.note("in-cues", "One thing", "Some other text", cues="[quokka]")
    box.note("in-tags", "One thing", "Some other text", tags="wombat")
    assert box.found("quokka") == ["in-cues", "in-description", "in-body"]
    assert box.found("wombat") == ["in-tags"]


def test_rarity_has_the_same_scale_in_any_store():
    assert rarity(1, 1) == rarity(1, 100_000) == rarity(0, 50) == 1
    assert rarity(10, 79) == pytest.approx(0.5366, abs=1e-4)


def test_search_honours_a_large_limit(box):
    box.fillers(200)
    assert len(box.data("search", "holds", "--limit", "150")) == 150


def test_unused_indexes_are_cleared(box):
    old, recent = (box.write(box.state / "cache" / name, "") for name in ("old.db", "recent.db"))
    os.utime(old, (0, 0))
    box.data("list")
    assert (old.exists(), recent.exists()) == (False, True)


def test_a_note_needs_a_rare_term_and_the_commoner_ones_order_those_that_have_it():
    frequencies = {"rarest": 100, "rare": 200, "common": 600, "everywhere": 900}
    assert _expression(frequencies, 2000) == "(rarest OR rare) AND (rarest OR rare OR common)"
    assert _expression(frequencies, 10) == "rarest OR rare"
    assert _expression({"everywhere": 90_000}, 100_000) == "everywhere"
    assert _expression(frequencies, 20_000) == " OR ".join(frequencies)


def test_a_command_checks_every_turn_of_a_large_store(box, monkeypatch):
    monkeypatch.setattr(freshness, "FILES_CHECKED_PER_PROMPT", 4)
    box.fillers(10)
    settle()
    box.data("reindex")
    for number in range(10):
        box.note(f"filler-{number}", f"quokka {number}")
    assert len(Library(str(box.project)).search(Query("quokka"), 50)[1]) == 10
