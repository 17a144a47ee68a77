"""Every test gets a temporary home, an environment built from nothing, and a git project."""

import os
from pathlib import Path
from unittest import mock

import pytest

from tests.support.mock_api import MockApi
from tests.support.sandbox import OUTER_ENVIRONMENT, Sandbox


@pytest.fixture(autouse=True)
def box(tmp_path, monkeypatch):
    sandbox = Sandbox(tmp_path.resolve())
    monkeypatch.chdir(sandbox.project)
    with mock.patch.dict(os.environ, sandbox.base_environment, clear=True):
        yield sandbox


@pytest.fixture
def api():
    with MockApi() as server:
        yield server


@pytest.fixture
def judged(box, api):
    """The hook's judge is on, and the commands have a model: both at the mock."""
    box.configure({"retrieval": {"judge": {"enabled": True, "base_url": api.url, "timeout_per_call": 12}}})
    os.environ["MEMORY_RECALL_API_KEY"] = "made-up-key-for-tests"
    return api


@pytest.fixture
def data():
    """Real stores, transcripts and public test sets, which are not ours to ship. See docs/contributing.md."""
    folder = OUTER_ENVIRONMENT.get("MEMORY_TEST_DATA")
    if not folder:
        pytest.skip("MEMORY_TEST_DATA does not name the folder of outside test data")
    return Path(folder)
