import os

import pytest

from tests.benchmarks.quality import measure

FLOORS = {
    "typed": {"reach": 0.8, "hit": 0.45, "silence": 0.9, "precision": 0.7},
    "written": {"reach": 0.68, "hit": 0.45, "silence": 0.95, "precision": 0.9, "pool": 0.89},
    "with cues": {"reach": 0.82, "hit": 0.6, "silence": 0.95, "precision": 0.9, "pool": 0.95},
    "failures": {"hit": 0.5, "silence": 0.95, "precision": 0.85},
    "files": {"reach": 0.4, "silence": 0.97},
}


@pytest.mark.parametrize("name", FLOORS)
def test_recall_on_labelled_data_does_not_fall(box, data, name):
    os.environ["CLAUDE_CONFIG_DIR"] = str(box.home)
    summary = measure(data, name)["all"]
    assert {each: summary[each] for each, floor in FLOORS[name].items() if summary[each] < floor} == {}
    assert summary["wrong_hints"] <= (0.3 if name == "files" else 0.5)
