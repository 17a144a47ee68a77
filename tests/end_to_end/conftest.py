import pytest

from tests.support.client import Client
from tests.support.mock_api import MockApi


@pytest.fixture
def client(box):
    """Claude has a mock of its own, so that the `api` fixture sees only our calls."""
    with MockApi() as claude:
        yield Client(box, claude)


@pytest.fixture
def two_notes(box):
    """For this prompt BM25 picks the first; a scripted judge can prefer the second."""
    box.note("exporter", "The quokka exporter is flaky without a warm cache", "Warm it first.", folder=box.auto)
    box.note("dashboards", "Dashboards are owned by the data team", "They read from the exporter.", folder=box.auto)
    return "why is the quokka exporter flaky"
