import math
import threading

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from bestguess.numerics import interpolation
from bestguess.numerics.blocks import limit_threads, map_blocks, map_threads, one_blas_thread
from bestguess.numerics.distinct import distinct, once_each
from bestguess.numerics.quadrature import measuring, refine
from bestguess.numerics.roots import find_root, newton
from bestguess.numerics.special import log_normal_mass, log_rising

TARGETS = np.array([-1e6, -3.0, 0.0, 0.1, 50.0])


def test_newton_finds_roots_far_from_its_start_and_past_flat_stretches():
    def flat_tailed(x, rows):
        distance = x - TARGETS[rows]
        return np.tanh(distance), 1 - np.tanh(distance) ** 2

    assert newton(flat_tailed, np.ones(5), 1.0) == pytest.approx(TARGETS, abs=1e-9)


def test_a_root_that_is_not_there_is_nan():
    roots = find_root(lambda x: np.tanh(x) - np.array([0.5, 2.0]), 0.0, 1.0)
    assert roots[0] == pytest.approx(math.atanh(0.5), abs=1e-12)
    assert np.isnan(roots[1])


def test_quadrature_finds_a_jump_that_it_was_not_told_of():
    jumps = np.array([0.001, 0.3, 0.9999])
    measure = measuring(lambda x: np.exp(x) * (x > jumps))
    panels = refine(measure(np.zeros((1, 3)), np.ones((1, 3))), measure)
    assert panels.area.sum(axis=0) == pytest.approx(math.e - np.exp(jumps), rel=1e-6)


@given(st.floats(-3, 17), st.floats(0, 1e4))
def test_log_rising_keeps_its_digits(exponent, steps):
    with mpmath.workdps(50):
        exact = float(mpmath.log(mpmath.rf(mpmath.mpf(10.0**exponent), steps)))
    assert log_rising(10.0**exponent, steps) == pytest.approx(exact, rel=1e-12, abs=1e-10)


@pytest.mark.parametrize(
    ("lower", "upper"), [(-1, 2), (1000, 1002), (-np.inf, -40), (3, 3 + 1e-9), (8, np.inf)]
)
def test_normal_mass_far_out_and_narrow(lower, upper):
    with mpmath.workdps(50):
        near, far = sorted([-lower, -upper] if lower > 0 else [lower, upper])
        exact = float(mpmath.log(mpmath.ncdf(far) - mpmath.ncdf(near)))
    assert log_normal_mass(np.array([lower]), np.array([upper])) == pytest.approx(exact, rel=1e-12)


cells = st.sampled_from([0.0, 1.0, 2.5, -7.0, 1e300, 3e9])


@given(st.lists(st.tuples(cells, cells), min_size=2))
def test_distinct_rows_are_sorted_and_rebuild_the_table(rows):
    table = np.array(rows)
    examples, kinds = distinct(*table.T)
    assert list(map(tuple, table[examples])) == sorted(set(rows))
    assert (table[examples][kinds] == table).all()


def test_a_costly_function_sees_each_value_once():
    seen, values = [], np.tile([0.5, 2.0, 7.5], 100)
    assert (once_each(lambda x: seen.extend(x) or x**2, values) == values**2).all()
    assert seen == [0.5, 2.0, 7.5]


def test_blocks_join_in_order():
    values = np.arange(1000.0)
    joined = map_blocks(lambda rows: np.stack([values[rows], -values[rows]]), 1000, cost=2000)
    assert (joined == [values, -values]).all()


def test_a_thread_limit_is_kept():
    with limit_threads(1):
        assert set(map_threads(lambda _: threading.get_ident(), range(9))) == {
            threading.get_ident()
        }


@pytest.mark.parametrize("logarithmic", [False, True])
def test_interpolation_is_accurate_even_beside_a_jump(logarithmic):
    rng = np.random.default_rng(1)
    first, second, calls = rng.standard_t(3, 200_000), rng.normal(0, 0.4, 200_000), []

    def function(u, v):
        calls.append(u.size)
        return np.stack([2 + np.tanh(u * np.exp(v)), 1 + (u > 0.3)])

    found = interpolation.interpolate(
        function,
        lambda rows: function(first[rows], second[rows]),
        first,
        second,
        logarithmic=logarithmic,
    )
    assert sum(calls) < 0.3 * first.size
    assert np.abs(found - function(first, second)).max() < 1e-7


def test_calls_that_overlap_leave_the_callers_blas_threads_as_they_were():
    with threadpool_limits(2, "blas"):
        before, first, second = threadpool_info(), one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert threadpool_info()[0]["num_threads"] == 1
        second.__exit__(None, None, None)
        assert threadpool_info() == before
