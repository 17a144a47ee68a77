"""A locked, damaged or half-built index, met through the real hook process."""

import random
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.sandbox import ROOT

PROMPT = "why is the quokka exporter flaky"


@pytest.fixture(autouse=True)
def note(box):
    return box.note("exporter", "The quokka exporter is flaky without a warm cache", "Warm it first.")


def index_of(box):
    [path] = (box.state / "cache").glob("*.db")
    return path


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_held_locks(box, lock):
    box.note("flaky", "The quokka exporter is flaky", folder=box.auto)
    box.data("forget", "flaky")
    box.ask(PROMPT)
    box.note("exporter-too", "The quokka exporter is flaky")
    holders = [sqlite3.connect(path) for path in box.state.rglob("*.db")]
    for holder in holders:
        holder.execute(f"BEGIN {lock}")
    run = box.ask(PROMPT)
    for holder in holders:
        holder.close()
    assert sorted(run.ids) == ["exporter", "exporter-too"]
    assert "locked" in run.stderr


@pytest.mark.parametrize("seed", range(8))
def test_random_bytes_in_the_index(box, seed):
    rng = random.Random(seed)
    box.fillers(30)
    box.settle()
    box.ask(PROMPT)
    content = bytearray(index_of(box).read_bytes())
    start = 4096 * rng.randrange(len(content) // 4096) if seed else 0
    content[start : start + 4096] = rng.randbytes(4096)
    index_of(box).write_bytes(content[: len(content) // 2] if seed == 1 else content)
    assert box.ask(PROMPT).ids == ["exporter"]


@pytest.mark.parametrize("step", ["settle", "make_searchable"])
def test_a_kill_during_indexing(box, step):
    box.fillers(20)
    program = (
        f"import os, sys; sys.path.insert(0, {str(ROOT)!r})\n"
        "from memory.index import rows; from memory.library import Library\n"
        f"step = rows.{step}\n"
        # So small a cache makes SQLite write part of the transaction to the file.
        f"rows.{step} = lambda db, *args: (db.execute('PRAGMA cache_size = 1'), step(db, *args), os._exit(9))\n"
        "Library('.').count()"
    )
    assert box.run([sys.executable, "-c", program]).code == 9
    assert (box.ask(PROMPT).ids, len(box.listed())) == (["exporter"], 21)


def test_eight_hooks_at_once_on_a_new_index(box):
    # At least one note is indexed however busy the machine is.
    with ThreadPoolExecutor(8) as pool:
        assert [run.ids for run in pool.map(box.ask, [PROMPT] * 8)] == [["exporter"]] * 8
