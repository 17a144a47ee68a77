"""Asserting that work grows linearly with its input, whatever the machine's speed or load."""

import os
import time

FACTOR = 8
# Per unit of input, linear work costs the same at both sizes, and quadratic work FACTOR times as much.
MAX_RATIO = 3
# Well above the tick of the process clock, which is 16 ms on Windows.
MIN_SECONDS = 0.06 if os.name == "nt" else 0.005
ATTEMPTS = 5


def assert_linear(function, make_input, size=2000):
    """Compare the CPU time of `function` on `make_input(size)` and on an input FACTOR times as large.

    `function` is called repeatedly, so it must not cache. Pick a size at which a quadratic step would dominate.
    """
    small, large = make_input(size), make_input(size * FACTOR)
    function(small)  # The first call pays for imports and for compiling patterns.
    ratios = []
    for _ in range(ATTEMPTS):
        ratios.append(_cpu_seconds(function, large) / _cpu_seconds(function, small) / FACTOR)
        if ratios[-1] < MAX_RATIO:
            return
    raise AssertionError(f"{FACTOR} times the input took {min(ratios) * FACTOR:.0f} times as long")


def _cpu_seconds(function, argument):
    started, calls = time.process_time(), 0
    while (spent := time.process_time() - started) < MIN_SECONDS:
        function(argument)
        calls += 1
    return spent / calls
