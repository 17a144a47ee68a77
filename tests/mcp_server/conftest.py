import pytest

from tests.support.server import Server


@pytest.fixture
def server(box):
    box.note("exporter", "The quokka exporter is flaky without a warm cache", "Warm it first.")
    with Server() as running:
        yield running
