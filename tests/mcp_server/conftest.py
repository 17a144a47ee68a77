import pytest

from tests.support.server import Server, Tools


@pytest.fixture
def tools(box):
    box.note("exporter", "The quokka exporter is flaky without a warm cache", "Warm it first.")
    return Tools()


@pytest.fixture
def server(tools):
    with Server() as running:
        yield running
