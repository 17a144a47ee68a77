"""However many notes a run changes, it looks at the whole store a fixed number of times."""

import json
from unittest import mock

import pytest

from memory.curate.retiring import forget
from memory.index import freshness
from memory.index.index import Index
from memory.library import Library
from tests.support.curator import curator, draft, prefers, scores
from tests.support.mock_api import section
from tests.support.sandbox import Chat

NUMBERS = range(6)


@pytest.fixture
def looks(box):
    """Runs a command, and gives how often it checked every file and how often it loaded notes in bulk."""

    def run(*args, stdin=""):
        with (
            mock.patch.object(freshness, "find_changes", wraps=freshness.find_changes) as checks,
            mock.patch.object(Index, "entries", autospec=True, side_effect=Index.entries) as loads,
        ):
            box.data(*args, stdin=stdin)
        return checks.call_count, loads.call_count

    return run


def test_capture(box, judged, looks):
    for number in NUMBERS:
        box.note(f"old{number}", f"Topic{number}x was so")
    Chat(box).turn("user", " ".join(f"Topic{number}x" for number in NUMBERS[:5]))
    judged.answer(curator([draft(f"new{n}", f"Fact{n}x", supersedes=[f"old{n}"]) for n in NUMBERS[:5]]))
    assert looks("capture") == (1, 1)
    assert box.listed() == ["new0", "new1", "new2", "new3", "new4", "old5"]


def test_audit(box, judged, looks):
    box.fillers(6)
    judged.answer(lambda request: scores(request, 1))
    assert (looks("audit", "--apply"), box.listed()) == ((1, 1), [])


def test_dedupe(box, judged, looks):
    for number in NUMBERS:
        box.note(f"a{number}", f"Topic{number}x item{number}y", cues="[mine]")
        box.note(f"b{number}", f"Topic{number}x item{number}y best")
    judged.answer(lambda request: {"relation": "same"} if section(request, "note_1") else prefers("best")(request))
    assert (looks("dedupe", "--apply"), len(box.listed())) == ((1, 1), 6)


def test_saving_cues_looks_once_more_to_count_what_remains(box, looks):
    box.fillers(6)
    for number in NUMBERS:
        box.note(f"auto{number}", "A fact", folder=box.auto)
    assert looks("enrich", "--stdin", stdin=json.dumps({name: ["a cue"] for name in box.listed()})) == (2, 2)
    assert box.data("enrich", "--list") == []


def test_after_a_batch_each_change_is_seen_at_once_again(box):
    box.fillers(2)
    library = Library(str(box.project))
    first, second = library.live()
    with library.batch:
        forget(library, first)
        assert len(library.live()) == 2
    assert len(library.live()) == 1
    forget(library, second)
    assert library.live() == []
