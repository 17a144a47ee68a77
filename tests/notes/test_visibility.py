import time
from datetime import date, timedelta

import pytest


@pytest.mark.parametrize("status", "pending Rejected retired archived deprecated superseded withdrawn disabled".split())
def test_hidden_statuses(box, status):
    box.note("hidden", "Use npm", status=f"{status} # since May")
    box.note("live", "Use pnpm", status="in progress")
    assert box.listed() == box.found("use npm pnpm") == ["live"]


def test_a_note_is_live_through_its_last_day_and_then_goes_with_no_file_changing(box, monkeypatch):
    box.note("freeze", "Deploy freeze", expires=date.today())
    assert box.found("deploy") == ["freeze"]
    tomorrow = str(date.today() + timedelta(1))
    monkeypatch.setattr(time, "strftime", lambda *_: tomorrow)
    assert box.found("deploy") == []


def test_only_the_successor_is_injected_and_it_shows_its_date(box):
    box.note("npm", "Install dependencies with npm")
    successor = box.note("pnpm", "Install dependencies with pnpm", supersedes="[[npm.md]]", date="2026-03-04")
    run = box.ask("install the dependencies with npm")
    assert run.ids == ["pnpm"]
    assert 'date="2026-03-04"' in run.context
    successor.unlink()
    assert box.listed() == ["npm"]


@pytest.mark.parametrize(
    ("notes", "live"),
    [
        ({"a": {}, "b": {"supersedes": "a"}, "c": {"supersedes": "b"}}, ["c"]),
        ({"a": {}, "b": {"supersedes": "a", "status": "pending"}}, ["a"]),
        ({"a": {}, "b": {"supersedes": "a", "expires": "2001-01-01"}}, ["a"]),
        ({"a": {"supersedes": "b"}, "b": {"supersedes": "a"}}, ["a", "b"]),
        ({"a": {"supersedes": "a, nobody"}}, ["a"]),
    ],
)
def test_supersession(box, notes, live):
    for name, fields in notes.items():
        box.note(name, "A fact", **fields)
    assert box.listed() == live


def test_a_repositorys_note_cannot_supersede_the_users_but_the_reverse_holds(box):
    box.note("mine", "A fact", folder=box.auto, supersedes="old")
    box.note("theirs", "Another fact", supersedes="mine, auto/mine")
    box.note("old", "A fact")
    assert box.listed() == ["mine", "theirs"]
