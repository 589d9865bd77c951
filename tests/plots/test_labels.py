import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import isotonic_regression

from bestguess.plots.axis import aligned, rounded
from bestguess.plots.names import fitted
from bestguess.plots.shrinkage import spread_out


@given(st.text(max_size=200), st.integers(10, 40), st.integers(1, 2))
def test_a_name_fits_its_room(name, width, lines):
    shown = fitted(name, width, lines).split("\n")
    assert len(shown) <= lines
    assert max(map(len, shown)) <= width


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_names_move_as_little_as_they_can_to_stand_apart(levels):
    levels, steps = np.sort(levels), 0.03 * np.arange(len(levels))
    nearest = np.clip(isotonic_regression(levels - steps).x, 0, 1 - steps[-1]) + steps
    assert spread_out(levels, 0.03) == pytest.approx(nearest)


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e3), st.integers(-15, 15))
def test_rounding_loses_little_beside_the_interval(value, width, power):
    value, width = value * 10.0**power, width * 10.0**power
    for text in (rounded(value, width), *aligned([value], width)):
        assert abs(float(text.replace("−", "-").replace(",", "")) - value) <= width / 100
