import pytest

from tests.support.growth import assert_linear


def numbers(count):
    return list(range(count))


def test_linear_work_passes_and_quadratic_work_fails():
    assert_linear(sum, numbers)
    with pytest.raises(AssertionError, match="8 times the input"):
        assert_linear(lambda items: [items.index(item) for item in items], numbers, 200)
