"""Windows neither replaces, renames nor deletes a file that is open, as in a hook, an editor or a virus scanner."""

import os
import sys
import threading
from contextlib import contextmanager

import pytest

from memory.errors import UserError
from memory.files import exclusively, write_atomically
from memory.index.sync import _settled_signature
from tests.support.sandbox import wait_for
from tests.support.server import Server

only_on_windows = pytest.mark.skipif(sys.platform != "win32", reason="elsewhere an open file stops nobody")


@contextmanager
def open_for_a_moment(path):
    with path.open("rb") as file:
        closer = threading.Timer(0.5, file.close)
        closer.start()
        yield
        closer.join()


@contextmanager
def shared_with_nobody(path):
    import _winapi

    handle = _winapi.CreateFile(os.path.relpath(path), _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    try:
        yield
    finally:
        _winapi.CloseHandle(handle)


def test_a_change_waits_for_a_reader(box):
    with open_for_a_moment(box.note("tabs", "Use tabs")):
        assert box.cli("forget", "tabs").code == 0
    assert box.listed() == []
    box.set("retrieval.max_inject", "1")
    with open_for_a_moment(box.state / "config.json"):
        box.set("retrieval.max_inject", "2")


@only_on_windows
def test_a_change_that_cannot_be_made_names_the_cause_and_leaves_nothing(box, monkeypatch):
    monkeypatch.setattr("memory.files.WAIT_SECONDS", 0.1)
    path = box.note("tabs", "Use tabs")
    with path.open("rb"):
        run = box.cli("forget", "tabs")
    assert (run.code, f"{path} is read-only, or open in another program" in run.stderr) == (1, True)
    assert (os.listdir(box.store), box.listed()) == (["tabs.md"], ["tabs"])


@only_on_windows
def test_a_note_that_was_in_use_is_read_once_it_is_free(box):
    path = box.note("tabs", "Use tabs")
    os.utime(path, (1e9, 1e9))
    # A file that has only just changed would be read again in any case.
    wait_for(lambda: _settled_signature(str(path)))
    with shared_with_nobody(path):
        assert box.listed() == []
    assert box.listed() == ["tabs"]


def test_an_edit_that_keeps_the_dates_and_the_size_is_noticed(box, monkeypatch):
    """On NTFS, though not under Wine, a file takes the date of creation of the one that it replaces."""

    def status_on_ntfs(*args, real=os.stat, **options):
        fields, named = real(*args, **options).__reduce__()[1]
        return os.stat_result(fields, {**named, "st_ctime_ns": 1})

    monkeypatch.setattr(os, "stat", status_on_ntfs)
    path = box.note("tabs", "Use tabs", status="pending")
    os.utime(path, (1e9, 1e9))
    assert box.listed() == []
    before = path.read_bytes()
    write_atomically(str(path), before.decode().replace("pending", "current"), edit_of=before)
    assert box.listed() == ["tabs"]


def test_a_damaged_database_is_set_aside_while_it_is_being_read(box):
    box.note("tabs", "Use tabs")
    with open_for_a_moment(box.write(box.state / "annotations.db", "no database " * 100)):
        assert box.listed() == ["tabs"]


def test_the_server_keeps_no_file_open_between_calls(box):
    box.note("tabs", "Use tabs", folder=box.auto)
    with Server() as server:
        server.call("forget", id="tabs")
        databases = list(box.state.rglob("*.db"))
        assert len(databases) >= 2
        for path in databases:
            path.unlink()


def test_a_lock_keeps_others_out_until_it_is_released():
    with exclusively("test"), pytest.raises(UserError), exclusively("test", wait=0.1):
        pass
    with exclusively("test", wait=0.1):
        pass
