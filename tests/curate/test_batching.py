"""However many notes audit or dedupe changes, it checks the stores for changes a fixed number of times."""

from unittest import mock

import pytest

from memory.curate.edit import forget
from memory.index.index import Index
from memory.library import Library
from tests.support.curator import prefers, scores
from tests.support.mock_api import section


@pytest.fixture
def refreshes(box):
    def run(*args):
        with mock.patch.object(Index, "refresh", autospec=True, side_effect=Index.refresh) as refresh:
            box.data(*args)
        return refresh.call_count

    return run


def test_audit(box, judged, refreshes):
    box.fillers(6)
    judged.answer(lambda request: scores(request, 1))
    assert (refreshes("audit", "--apply"), box.listed()) == (1, [])


def test_dedupe(box, judged, refreshes):
    for number in range(6):
        box.note(f"a{number}", f"Topic{number}x item{number}y", cues="[mine]")
        box.note(f"b{number}", f"Topic{number}x item{number}y best")
    judged.answer(lambda request: {"relation": "same"} if section(request, "note_1") else prefers("best")(request))
    assert (refreshes("dedupe", "--apply"), len(box.listed())) == (1, 6)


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
