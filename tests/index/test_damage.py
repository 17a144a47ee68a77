"""A locked, damaged or half-built index, met through the real hook process."""

import json
import os
import random
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.sandbox import hook_argv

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


def test_a_large_locked_index_answers_as_it_is_but_never_with_a_note_since_retired(box):
    box.fillers(1100)
    box.note("flaky", "The quokka exporter is flaky")
    box.data("reindex")
    box.note("flaky", "The quokka exporter is flaky", status="retired")
    with closing(sqlite3.connect(index_of(box))) as holder:
        holder.execute("BEGIN IMMEDIATE")
        run = box.ask(PROMPT)
    assert run.ids == ["exporter"]
    assert "as it is" in run.stderr


@pytest.mark.parametrize("seed", range(12))
def test_random_bytes_in_the_index(box, seed):
    rng = random.Random(seed)
    box.fillers(30)
    time.sleep(0.05)
    box.ask(PROMPT)
    content = bytearray(index_of(box).read_bytes())
    start = 4096 * rng.randrange(len(content) // 4096) if seed else 0
    content[start : start + 4096] = rng.randbytes(4096)
    index_of(box).write_bytes(content[: len(content) // 2] if seed == 1 else content)
    assert box.ask(PROMPT).ids == ["exporter"]


def test_a_kill_during_indexing(box, note):
    box.fillers(600)
    rng, before = random.Random(8), note.read_bytes()
    for _ in range(6):
        with subprocess.Popen(hook_argv(), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
            process.stdin.write(json.dumps({"prompt": PROMPT}).encode())
            process.stdin.close()
            time.sleep(rng.uniform(0.03, 0.25))
            process.send_signal(signal.SIGKILL)
    assert len(box.listed()) == 601
    assert (box.ask(PROMPT).ids, note.read_bytes()) == (["exporter"], before)


def test_eight_hooks_at_once_on_a_new_index(box, note):
    box.fillers(100)
    # The newest note is read first, so that a busy machine cannot use up the time for indexing before it.
    os.utime(note, (time.time() + 60,) * 2)
    with ThreadPoolExecutor(8) as pool:
        assert [run.ids for run in pool.map(box.ask, [PROMPT] * 8)] == [["exporter"]] * 8
