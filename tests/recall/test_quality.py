import os

import pytest

from tests.benchmarks.quality import measure

# Just below what is measured.
FLOORS = {
    "typed": {"reach": 0.7, "hit": 0.54, "silence": 0.94, "precision": 0.72},
    "written": {"reach": 0.62, "hit": 0.43, "silence": 0.96, "precision": 0.89},
    "failures": {"hit": 0.5, "silence": 0.97, "precision": 0.88},
}


@pytest.mark.parametrize("name", FLOORS)
def test_recall_on_labelled_data_does_not_fall(box, data, name):
    os.environ["CLAUDE_CONFIG_DIR"] = str(box.home)
    summary = measure(data, name, with_pool=False)["all"]
    assert {key: summary[key] for key, floor in FLOORS[name].items() if summary[key] < floor} == {}
    assert summary["wrong_hints"] <= 0.3
