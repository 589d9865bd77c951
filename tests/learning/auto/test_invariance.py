"""What must not change the answers: origin, unit, direction, row order and rounding."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from bestguess import shrink

families = st.sampled_from(["auto", "hierarchical"])
few = settings(max_examples=15)


@st.composite
def tables(draw):
    """Rounded, since ties are where a fit is most likely to jump."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    size = draw(st.sampled_from([3, 4, 8, 19, 50]))
    se = rng.choice([0.5, 1, 2], size) if draw(st.booleans()) else np.ones(size)
    values = rng.standard_t(2, size) * draw(st.sampled_from([0.1, 1, 10])) + rng.normal(0, se)
    return values.round(draw(st.integers(0, 2))), se


def answers(result):
    return np.array([result.point(), *result.interval()])


@few
@given(tables(), families, st.sampled_from([(0, 1e-12), (0, 1e12), (1e9, 1), (-3.7, 0.3)]))
def test_shift_and_scale(table, prior, change):
    (values, se), (shift, scale) = table, change
    if shift and prior == "auto":
        # To the default 0 is special, so the origin may move only where it is far away.
        values = values + 1e5
    moved = answers(shrink.means(shift + scale * values, se=scale * se, prior=prior))
    plain = answers(shrink.means(values, se=se, prior=prior))
    assert_allclose((moved - shift) / scale, plain, atol=1e-6 + 2e-14 * abs(shift), rtol=0)


@few
@given(tables(), families)
def test_row_order(table, prior):
    values, se = table
    backwards = answers(shrink.means(values[::-1], se=se[::-1], prior=prior))
    assert_allclose(
        backwards[:, ::-1], answers(shrink.means(values, se=se, prior=prior)), atol=1e-7
    )


@few
@given(tables(), families)
def test_direction(table, prior):
    values, se = table
    mirrored = shrink.means(-values, se=se, prior=prior).point()
    assert_allclose(-mirrored, shrink.means(values, se=se, prior=prior).point(), atol=1e-4)


@pytest.mark.parametrize("size", [300, 20_000])
def test_the_last_bit_of_a_clustered_table(size):
    rng = np.random.default_rng(size)
    se = rng.lognormal(0, 0.3, size)
    values = rng.normal(4 * rng.integers(0, 6, size), se)
    jittered = values * (1 + 1e-15 * rng.normal(size=size))
    first, second = (shrink.means(each, se=se).point() for each in (values, jittered))
    assert_allclose(first, second, atol=1e-6, rtol=0)


@pytest.mark.parametrize("prior", ["auto", "hierarchical"])
@pytest.mark.parametrize("unit", [1e-9, 365.25])
def test_the_unit_of_exposure_or_of_variance(prior, unit):
    counts, exposure = np.array([0, 0, 3, 1, 12, 4]), np.array([0.5, 2, 1, 1, 3, 6])
    assert_allclose(
        answers(shrink.rates(counts, exposure * unit, prior=prior)) * unit,
        answers(shrink.rates(counts, exposure, prior=prior)),
        rtol=1e-6,
    )
    assert_allclose(
        answers(shrink.variances(exposure * unit, df=3, prior=prior)) / unit,
        answers(shrink.variances(exposure, df=3, prior=prior)),
        rtol=1e-6,
    )
