import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from memory.curate.enrich import needs_cues
from memory.db import Database
from memory.judge import VerdictCache
from memory.library import Library
from tests.support.sandbox import ROOT

FORMATS = Path(__file__).with_name("formats")
WRITER = """
import io, itertools, sys
from memory.cli.main import main
for number in itertools.count():
    name = f"{sys.argv[1]}-{number}"
    assert main(["add", f"{name} " * 500 + "end", "--name", name]) == 0
    assert main(["forget", sys.argv[1].split("-")[0]]) == main(["restore", sys.argv[1].split("-")[0]]) == 0
    sys.stdout.flush()
"""


def test_parallel_writers_killed_at_random_lose_nothing_and_fail_no_prompt(box):
    originals = {path: path.read_text() for path in (box.note("ours", "A"), box.note("theirs", "B", folder=box.auto))}
    box.note("exporter", "The quokka exporter is flaky")
    rng, acknowledged, environment = random.Random(10), [], {**os.environ, "PYTHONPATH": str(ROOT)}
    for attempt in range(3):
        argvs = ([sys.executable, "-c", WRITER, f"{target}-{attempt}"] for target in ("ours", "theirs"))
        writers = [subprocess.Popen(argv, stdout=subprocess.PIPE, env=environment, text=True) for argv in argvs]
        first_lines = [writer.stdout.readline() for writer in writers]
        assert box.ask("why is the quokka exporter flaky").ids == ["exporter"]
        for writer, first_line in zip(writers, first_lines):
            # The writer runs on while we read, so the kill lands anywhere in a command.
            lines = [first_line, *(writer.stdout.readline() for _ in range(rng.randrange(6)))]
            assert writer.poll() is None
            writer.kill()
            lines += writer.stdout
            writer.communicate()
            acknowledged += [line.split()[1].rstrip(":") for line in lines if line.startswith("Saved")]
    listing = box.cli("list", "--scope", "private", "--json")
    assert set(acknowledged) <= {note["id"] for note in listing.json}
    assert (len(acknowledged) >= 6, listing.stderr) == (True, "")
    assert all(Path(note["path"]).read_text().endswith(" end\n") for note in listing.json)
    for path, text in originals.items():
        box.data("restore", path.stem)
        assert path.read_text() == text
    assert list(box.state.glob("*.damaged-*")) == []


@pytest.mark.parametrize("name", ["annotations.db", "activity.db", "verdicts.db"])
def test_damaged_state_is_set_aside_and_never_deleted(box, name):
    box.note("exporter", "The quokka exporter is flaky", folder=box.auto)
    junk = random.Random(11).randbytes(9000)
    box.write(box.state / name, junk)
    assert box.ask("quokka").ids == ["exporter"]
    box.data("report")
    assert box.data("forget", "exporter")["hidden"] == "retired"
    assert [path.read_bytes() for path in box.state.glob(f"{name}.damaged-*")] == [junk]
    assert f"{name}.damaged-" in box.cli("doctor").stdout


def test_a_migration_commits_with_its_version_or_not_at_all(box):
    path, first = str(box.state / "x.db"), "CREATE TABLE t (a); INSERT INTO t VALUES (1)"
    assert Database(path, [first], wait=1).rows("SELECT * FROM t") == [(1,)]
    with pytest.raises(sqlite3.ProgrammingError):
        Database(path, [first, "DELETE FROM t; SELECT ?"], wait=1).rows("SELECT 1")
    assert Database(path, [first, "ALTER TABLE t ADD b"], wait=1).rows("SELECT * FROM t") == [(1, None)]


def test_state_from_a_later_release_is_left_alone(box):
    box.note("a", "A fact", folder=box.auto)
    box.data("forget", "a")
    with closing(sqlite3.connect(box.state / "annotations.db")) as db:
        db.execute("PRAGMA user_version = 99")
    before = (box.state / "annotations.db").read_bytes()
    assert "later memory-recall" in box.cli("restore", "a").stderr
    assert (box.state / "annotations.db").read_bytes() == before


def test_format_1_opens_whole(box):
    """The files under formats/ are frozen: they are what users have on disk."""
    box.state.mkdir(parents=True)
    for dump in FORMATS.glob("*-1.sql"):
        with closing(sqlite3.connect(box.state / dump.name.replace("-1.sql", ".db"))) as db:
            db.executescript(dump.read_text().replace("$AUTO", str(box.auto)).replace("$PROJECT", str(box.project)))
    for name in ("forgotten", "cued"):
        box.note(name, "A fact", folder=box.auto)
    box.write(box.store / "written.md", (FORMATS / "note-1.txt").read_text())

    assert (box.listed(), box.found("quokka")) == (["cued", "written"], ["cued"])
    library = Library(str(box.project))
    assert [note.id for note in library.live() if needs_cues(library, note)] == []
    assert library.annotations.capture_cursors() == {"/a.jsonl": 120}
    saved = VerdictCache().get("text", "source")
    assert (saved.verdict, saved.judge_verdict, saved.override.by) == ("accept", "reject", "maintainer")
    assert "injected: cued" in box.cli("why").stdout
    assert box.data("report")["facts"]["most_used"] == {"cued": 1}


def test_the_private_stores_name_is_part_of_the_format():
    stores = Library("/no/such/shop").stores
    assert next(store.path for store in stores if store.scope == "private").endswith("/projects/shop-9abbcd37/memories")


def test_activity_format_2_opens_whole(box):
    box.state.mkdir(parents=True)
    dump = (FORMATS / "activity-2.sql").read_text()
    with closing(sqlite3.connect(box.state / "activity.db")) as db:
        db.executescript(dump.replace("$AUTO", str(box.auto)).replace("$PROJECT", str(box.project)))
    last = box.data("why")
    assert last["already_given"] == ["cued"]
    assert [(event["injected"], event["hinted"]) for event in last["moments"]] == [(["cued"], []), ([], ["named"])]
    facts = box.data("report")["facts"]
    assert (facts["prompt_results"]["already given"], facts["other_moments"]) == (1, {"command": 1, "file": 1})
