"""The timings take minutes, so they run here only at a size that shows that they still work."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.benchmark


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("speed.py 20 --prompts 4", "peak MB"),
        ("speed.py 20 --prompts 1 --rounds", "failure"),
        ("dedupe.py 150", "2 of 2 copies found"),
    ],
)
def test_a_benchmark_runs_to_its_figures(command, expected, tmp_path):
    argv = [sys.executable, *command.split()]
    output = subprocess.check_output(argv, cwd=Path(__file__).parent, env={"TMPDIR": str(tmp_path)}, text=True)
    assert expected in output
