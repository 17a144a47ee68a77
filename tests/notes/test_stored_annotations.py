"""The samples under formats/ are frozen. Each was written by the release whose format it has."""

import re
import sqlite3
import zlib
from contextlib import closing

import pytest

from memory.library import Library
from memory.notes.annotations import Annotations
from memory.notes.stores import private_folder
from memory.project import Project
from tests.support.curator import cues
from tests.support.sandbox import ROOT

NOTES = {
    "archived": ("Backups go to tape", {"status": "archived"}),
    "lapsed": ("The office closes early", {"expires": "2001-01-01"}),
    "older": ("Build with ant", {}),
    "newer": ("Compile through gradle", {"supersedes": "older"}),
    "kept": ("Icons are drawn by hand", {}),
    "forgotten": ("Logs are kept for a week", {}),
    "cued": ("The exporter is flaky", {}),
    "shared": ("The proxy listens on 3128", {"date": "2026-01-02"}),
    "tuesday": ("Deploys go out from the main branch on Tuesdays", {}),
    "friday": ("Deploys go out from the main branch on Fridays", {}),
}
LIVE = sorted({*NOTES, "shared-2329af"} - {"forgotten", "shared"})
FORMAT_1 = "annotations-1-reasons.sql"


def write_notes(box):
    for name, (description, fields) in NOTES.items():
        box.note(name, description, folder=box.auto, **fields)


def version(box, name):
    """It depends on the note's path, so the samples cannot hold it. How it is made is part of the format."""
    digest = format(zlib.crc32(f"\0{NOTES[name][0]}\0".encode()), "08x")
    return format(zlib.crc32(f"{box.auto / name}.md\0{digest}".encode()), "08x")


def load(box, sample):
    write_notes(box)
    box.note("shared-2329af", NOTES["shared"][0])
    private = private_folder(Project(str(box.project))) + "/memories"
    script = (ROOT / "tests/formats" / sample).read_text()
    script = re.sub(r"\$VERSION\((\w+)\)", lambda found: version(box, found[1]), script)
    for name, place in {"$AUTO": box.auto, "$PROJECT": box.project, "$PRIVATE": private}.items():
        script = script.replace(name, str(place))
    box.state.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(box.state / "annotations.db")) as db:
        db.executescript(script)
    return box.state / "annotations.db"


def format_of(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("sample", [FORMAT_1, "annotations-2.sql", "annotations-3.sql"])
def test_every_format_opens_whole(box, sample):
    path = load(box, sample)
    assert (box.listed(), box.found("quokka"), format_of(path)) == (LIVE, ["cued"], 3)
    assert box.data("show", "shared")["hidden"] == "replaced by shared-2329af"
    assert [note["reason"] for note in box.data("review")] == [
        "It contradicts tuesday: They name different days.",
        "It contradicts friday: They name different days.",
    ]
    library = Library(str(box.project))
    assert library.annotation(library.find("cued"))["cues_for"] == library.find("cued").digest


def test_each_sentence_of_format_1_becomes_the_value_that_format_2_has(box):
    waived = []
    for sample in (FORMAT_1, "annotations-2.sql"):
        path = load(box, sample)
        files = Annotations(wait=1).by_file()
        waived.append({file: found[""]["waived"] for file, found in files.items() if "waived" in found[""]})
        path.unlink()
    assert waived[0] == waived[1]
    assert sorted(kind for [[kind, _]] in waived[0].values()) == ["expired", "replaced", "status", "superseded"]


def test_the_fields_that_format_2_added_are_heeded(box, judged):
    load(box, "annotations-2.sql")
    private = box.state / private_folder(Project(str(box.project))) / "memories"
    box.note("invoices", "Invoices are numbered per year.", folder=private, status="pending")
    library = Library(str(box.project))
    assert library.annotations.capture_cursors() == {"/a.jsonl": 136}
    assert library.annotations.unfinished_captures(str(box.project)) == {"/a.jsonl": 1}
    older, lapsed = library.find("older"), library.find("lapsed")
    assert library.annotation(older)["approved"] == older.version
    assert library.annotation(lapsed)["cue_failures"] == {lapsed.digest: 2}
    assert library.annotation(library.find("cued"))["feedback"][0]["prompt"] == "the nightly numbat report is empty"

    box.note("cued", "The exporter is flaky on Mondays", folder=box.auto)
    judged.answer(cues)
    box.data("enrich")
    assert box.data("show", "cued")["cues"] == ["wombat", "cueforcued"]

    box.note("forgotten", "Quite another matter", folder=box.auto)
    assert "forgotten" in box.listed()

    assert "gave no verdict" in box.data("review")[0]["reason"]


def test_the_upgrade_leaves_no_text_of_a_deleted_note_not_even_in_free_pages(box):
    path = load(box, "annotations-2.sql")
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA secure_delete = OFF")
        db.execute("INSERT INTO annotations VALUES ('gone.md', ?)", ("zanzibar " * 5000,))
        db.execute("DELETE FROM annotations WHERE path = 'gone.md'")
    words = [b"zanzibar", b"Invoices", b"invoices.md", b"kept for a week"]
    assert all(word in path.read_bytes() for word in words)
    box.data("reindex")
    assert [word for word in words if word in path.read_bytes()] == []


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_file_of_format_1_is_heeded_and_migrates_later(box, lock):
    path = load(box, FORMAT_1)
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute(f"BEGIN {lock}")
        assert (box.listed(), box.found("quokka")) == (LIVE, ["cued"])
    assert format_of(path) == 1
    box.data("restore", "forgotten")
    assert (box.listed(), format_of(path)) == (sorted([*LIVE, "forgotten"]), 3)


def test_a_read_only_file_of_format_1_is_heeded_and_a_change_is_refused(box, monkeypatch):
    path, connect = load(box, FORMAT_1), sqlite3.connect
    before = path.read_bytes()

    def read_only(name, **options):
        """Permissions would not stop the superuser."""
        return (
            connect(f"{path.as_uri()}?mode=ro", uri=True, **options) if name == str(path) else connect(name, **options)
        )

    monkeypatch.setattr(sqlite3, "connect", read_only)
    assert (box.listed(), len(box.data("review"))) == (LIVE, 2)
    run = box.cli("forget", "cued")
    assert (run.code, "readonly" in run.stderr) == (1, True)
    assert (path.read_bytes(), list(box.state.glob("*.damaged-*"))) == (before, [])
