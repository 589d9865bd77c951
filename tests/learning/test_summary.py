from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bestguess import priors
from bestguess.learning.observed import Observed
from bestguess.learning.passes import InMemory, Passes
from bestguess.learning.quantiles import quantiles
from bestguess.learning.summary import summarise
from bestguess.models.measurements.binomial import BinomialMeasurement
from bestguess.models.measurements.normal import NormalMeasurement
from bestguess.models.measurements.poisson import PoissonMeasurement
from bestguess.models.measurements.student import StudentMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.models.update import update


class Dealt(Passes):
    """The rows, dealt out to several parts."""

    def __init__(self, rows, hands):
        self.parts = [rows.take(slice(hand, None, hands)) for hand in range(hands)]

    def total(self, of_part, merge=lambda one, other: one + other):
        return reduce(merge, map(of_part, self.parts))


def table(kind, size=20_000):
    rng = np.random.default_rng(2)
    spread = np.exp(rng.normal(0, 0.5, size))
    value, trials = rng.standard_t(3, size) * spread, np.ceil(3000 * spread)
    return {
        "normal": (NormalMeasurement(value, spread), priors.Normal(0, 2)),
        "student": (
            StudentMeasurement(value, spread, rng.integers(1, 9, size) * 1.0),
            priors.Normal(0, 2),
        ),
        "variance": (
            VarianceMeasurement(rng.f(4, 6, size), np.full(1, 4.0)),
            priors.InverseGamma(3, 3),
        ),
        "binomial": (
            BinomialMeasurement(np.floor(trials * rng.beta(2, 60, size)), trials),
            priors.Beta(2, 60),
        ),
        "poisson": (PoissonMeasurement(rng.poisson(spread) * 1.0, spread), priors.Gamma(2, 2)),
    }[kind]


@pytest.mark.parametrize("kind", ["normal", "student", "variance", "binomial", "poisson"])
def test_a_summary_keeps_the_likelihood_however_the_table_is_split(kind):
    data, prior = table(kind)
    whole, dealt = summarise(InMemory(Observed(data))), summarise(Dealt(Observed(data), 7))
    assert whole.count == pytest.approx(data.size)
    totals = [s.weight @ update(s.data, prior.distribution()).log_marginal for s in (whole, dealt)]
    assert totals[0] == pytest.approx(totals[1], rel=1e-12)
    assert totals[0] == pytest.approx(
        update(data, prior.distribution()).log_marginal.sum(), rel=1e-4
    )


def test_few_distinct_rows_are_kept_exactly():
    counts = np.tile([3.0, 0.0, 0.0, 1.0], 10_000)
    summary = summarise(Dealt(Observed(PoissonMeasurement(counts, np.ones(1))), 3))
    assert (summary.data.count.tolist(), summary.weight.tolist()) == ([0, 1, 3], [2e4, 1e4, 1e4])


@pytest.mark.parametrize("wild", [-9.9e37, 1e15])
def test_a_wild_row_does_not_blur_the_others(wild):
    data, _ = table("normal")
    data.value[0] = wild
    summary = summarise(InMemory(Observed(data)))
    tame = np.abs(summary.data.value) < 1e6
    assert summary.spacing == 0.3
    assert summary.weight[tame] @ summary.data.value[tame] == pytest.approx(
        data.value[1:].sum(), abs=1e-3
    )


def test_a_summary_stays_small_when_the_values_spread_widely():
    value = np.random.default_rng(0).normal(0, 1e6, 100_000)
    rows = Observed(NormalMeasurement(value, np.ones(1)))
    whole, dealt = summarise(InMemory(rows)), summarise(Dealt(rows, 5))
    assert whole.weight.size < 25_000
    assert whole.data.value == pytest.approx(dealt.data.value, abs=1e-3)
    assert whole.weight @ whole.data.value**2 == pytest.approx(value @ value)


@given(st.lists(st.floats(-1e9, 1e9), min_size=4, max_size=30))
def test_quantiles_in_passes_are_exact(values):
    rows = Observed(NormalMeasurement(np.array(values), np.ones(1)))
    found = quantiles(Dealt(rows, 2), lambda part: part.data.value, [0, 1 / 3, 1])
    assert found == pytest.approx(np.quantile(values, [0, 1 / 3, 1]), abs=1e-6)
