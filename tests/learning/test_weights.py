import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from bestguess.learning.weights import solve_weights

VALUES = np.array([-2, -0.5, 0.3, 1, 4])
WIDTHS = np.append(0, np.geomspace(0.1, 8, 14))
LADDER = stats.norm.logpdf(VALUES, 0, np.hypot(1, WIDTHS)[:, None])


def log_likelihood(weights, log_densities, counts):
    used = weights > 0
    return counts @ special.logsumexp(log_densities[used] + np.log(weights[used, None]), axis=0)


def by_em(log_densities, counts, steps):
    densities = np.exp(log_densities - log_densities.max(axis=0))
    weights = np.full(len(densities), 1 / len(densities))
    for _ in range(steps):
        weights *= densities @ (counts / (weights @ densities)) / counts.sum()
    return weights


@pytest.mark.parametrize("first", range(len(WIDTHS)))
def test_a_start_on_one_component_reaches_the_same_optimum(first):
    usual = solve_weights(LADDER, np.ones(5))
    started = solve_weights(LADDER, np.ones(5), start=np.eye(len(WIDTHS))[first])
    assert started.weights == pytest.approx(usual.weights, abs=1e-7)
    assert started.gap < 1e-9


@given(st.integers(0, 10_000), st.integers(1, 90), st.integers(1, 60), st.sampled_from([1, 30]))
def test_no_other_weights_do_better(seed, components, rows, spread):
    rng = np.random.default_rng(seed)
    atoms = np.sort(rng.normal(0, spread, components))
    log_densities = stats.norm.logpdf(rng.normal(0, spread, rows), atoms[:, None])
    counts = 10 ** rng.uniform(0, 5, rows)
    solution = solve_weights(log_densities, counts)
    rival = log_likelihood(by_em(log_densities, counts, 300), log_densities, counts)
    assert solution.weights.min() >= 0
    assert solution.weights.sum() == pytest.approx(1, abs=1e-12)
    assert solution.log_likelihood == pytest.approx(
        log_likelihood(solution.weights, log_densities, counts), rel=1e-12
    )
    assert solution.gap < 1e-9 * counts.sum()
    assert rival <= solution.log_likelihood + solution.gap + 1e-12 * abs(rival)


def test_the_gap_bounds_what_an_early_stop_leaves():
    early = solve_weights(LADDER, np.ones(5), tolerance=0.3)
    left = solve_weights(LADDER, np.ones(5)).log_likelihood - early.log_likelihood
    assert 1e-3 < left <= early.gap


def test_the_penalty_counts_as_rows_of_the_first_component():
    apart = np.array([[0.0, -1e4], [-1e4, 0.0]])
    solution = solve_weights(apart, np.array([1.0, 10.0]), favour_first=9)
    assert solution.weights == pytest.approx([0.5, 0.5])
    assert solution.log_likelihood == pytest.approx(11 * np.log(0.5))


def test_one_row_in_a_billion_keeps_its_component():
    apart = np.array([[0.0, -1e12], [-1e12, 0.0]])
    solution = solve_weights(apart, np.array([1e9 - 1, 1.0]), start=np.array([1.0, 0.0]))
    assert solution.weights[1] == pytest.approx(1e-9, rel=1e-9, abs=0)


def test_copies_of_a_component_change_nothing():
    copied = solve_weights(np.repeat(LADDER, 3, axis=0), np.ones(5))
    assert copied.log_likelihood == pytest.approx(solve_weights(LADDER, np.ones(5)).log_likelihood)
    assert copied.gap < 1e-9
