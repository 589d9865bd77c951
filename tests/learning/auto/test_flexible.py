"""The default prior against known truth."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from bestguess import shrink
from bestguess.learning.auto.catalogue import Catalogue
from bestguess.learning.auto.cells import Cells
from bestguess.learning.auto.rivals import learn_default
from bestguess.learning.auto.shapes import Bump, Outlook, Shape, Unknown
from bestguess.learning.fit import Options
from bestguess.learning.observed import Observed
from bestguess.learning.passes import InMemory
from bestguess.models.measurements.normal import NormalMeasurement
from bestguess.models.update import update

POPULATIONS = {
    "normal": lambda rng, n: rng.normal(100, 1, n),
    "sparse": lambda rng, n: rng.normal(0, 4, n) * (rng.random(n) < 0.1),
    "heavy": lambda rng, n: rng.laplace(0, 1, n),
    "skewed": lambda rng, n: -rng.exponential(2, n),
    "flat": lambda rng, n: rng.uniform(-3, 3, n),
    "six clusters": lambda rng, n: rng.normal(4 * rng.integers(0, 6, n), 0.5),
    "remote cluster": lambda rng, n: rng.normal(200 * (rng.random(n) < 0.05), 0.6),
}


@pytest.mark.parametrize("name", POPULATIONS)
def test_nearly_as_good_as_knowing_the_population(name):
    rng, population = np.random.default_rng(0), POPULATIONS[name]
    truth, se = population(rng, 2000), rng.lognormal(0, 0.4, 2000)
    values = rng.normal(truth, se)
    atoms, counts = np.unique(population(rng, 200_000).round(1), return_counts=True)
    log_weights = np.log(counts) - ((values[:, None] - atoms) / se[:, None]) ** 2 / 2
    ideal = special.softmax(log_weights, axis=1) @ atoms

    result = shrink.means(values, se=se)
    lower, upper = result.interval()
    assert np.mean((result.point() - ideal) ** 2) < 0.02
    assert 0.925 < np.mean((lower <= truth) & (truth <= upper)) < 0.99


def test_intervals_cover_in_small_tables():
    rng = np.random.default_rng(0)
    truths = rng.normal(size=(150, 8))
    ends = np.array([shrink.means(rng.normal(truth), se=1).interval() for truth in truths])
    assert 0.915 < np.mean((ends[:, 0] <= truths) & (truths <= ends[:, 1])) < 0.98


def test_fitted_rows_get_the_average_of_the_scenarios():
    data = NormalMeasurement(np.array([-2, -0.5, 0.3, 1, 4]), np.ones(1))
    fit = learn_default(InMemory(Observed(data, np.ones(1))), Options())
    average = sum(
        chance * update(data, known.predictive).posterior.cdf(0.5)
        for chance, known in fit.scenarios()
    )
    assert_allclose(fit.update(data).cdf(0.5), average, atol=1e-10)


def test_scenarios_carry_the_uncertainty_of_the_centre():
    values = np.random.default_rng(0).normal(0, 2, 400)
    data = NormalMeasurement(values, np.ones(1))
    scenarios = learn_default(InMemory(Observed(data, np.ones(1))), Options()).scenarios()
    chances, centres = np.array([(p, known.predictive.mean()[0]) for p, known in scenarios]).T
    sd = np.sqrt(chances @ (centres - chances @ centres) ** 2)
    assert sd == pytest.approx(stats.sem(values), rel=0.2)


def test_a_bump_has_the_masses_of_johnsons_distribution():
    skew, tail = 0.7, 0.6
    bump = Bump(Unknown(0, 1), offset=0.3, skew=skew, log_tail=np.log(tail), curb=1e-4)
    edges = np.linspace(-8, 12, 801)
    catalogue = Catalogue.of([Shape(1, (bump,))], Outlook())
    masses = catalogue.masses(Cells(edges, 1.0), np.array([0]), np.zeros((1, 2)))[0]
    johnson = stats.johnsonsu(-skew / tail, 1 / tail)
    width = np.diff(johnson.ppf(stats.norm.cdf([-1, 1])))[0] / 2
    expected = johnson.cdf(johnson.median() + (edges[1:-1] - 0.3) * width)
    assert_allclose(masses.cumsum()[:-1], expected, atol=3e-4)


def test_the_batters_of_1970(shared_table):
    """Against the rest of their season, the raw averages err by 0.0753 and a beta fit by 0.0228."""
    batters = shared_table("data/efron_morris_1970")
    point = shrink.proportions(batters["successes"], batters["trials"]).point()
    assert np.sum((point - batters["rest_average"]) ** 2) <= 0.022


def test_a_tenth_of_the_impressions_predicts_the_rest_as_well_as_a_beta_prior(shared_table):
    arms = shared_table("data/upworthy_arms")
    clicks, impressions = arms["successes"].astype(int), arms["trials"].astype(int)
    seen = impressions // 10
    early = np.random.default_rng(0).hypergeometric(clicks, impressions - clicks, seen)
    later = (clicks - early) / (impressions - seen)
    auto, beta = (
        np.mean((shrink.proportions(early, seen, prior=prior).point() - later) ** 2)
        for prior in ("auto", "beta")
    )
    assert auto <= beta


def test_intervals_cover_units_that_have_next_to_no_events_in_them():
    rng = np.random.default_rng(0)
    truth = np.where(rng.random(300) < 0.3, 1e-5, rng.gamma(4, 0.5, 300))
    lower, upper = shrink.rates(rng.poisson(4 * truth), exposure=4).interval()
    assert np.mean((lower <= truth) & (truth <= upper)) > 0.92


@pytest.mark.parametrize("name", ["normal", "sparse", "heavy", "skewed"])
def test_a_large_table_gets_the_same_answers_from_a_few_components(name):
    rng = np.random.default_rng(0)
    data = NormalMeasurement(rng.normal(POPULATIONS[name](rng, 2000)), np.ones(1))
    fit = learn_default(InMemory(Observed(data, np.ones(1))), Options())
    few, every = fit.update(data), replace(fit, settled=None).update(data)
    assert few.terms <= every.terms / 2
    assert np.std(few.mean() - every.mean()) < 0.01
    assert np.std(few.ppf(0.025) - every.ppf(0.025)) < 0.03
