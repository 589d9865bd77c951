import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from bestguess import priors, shrink
from bestguess.learning import passes
from bestguess.learning.named import sketch

SPIKED = ["point-normal", "point-laplace", "scale-mixture", "unimodal"]
FAMILIES = ["normal", "student", "npmle", *SPIKED]
B = np.array([-2, -0.5, 0.3, 1, 4])


def sparse(size, seed=0):
    rng = np.random.default_rng(seed)
    se = np.exp(rng.normal(0, 0.5, size))
    truth = np.where(rng.random(size) < 0.7, 0.0, 2 * rng.standard_t(5, size))
    return truth + se * rng.normal(size=size), se


def fit_of(result):
    return result.shrinkage.population.models.fit


def test_normal_finds_a_spread_far_below_the_noise():
    prior = shrink.means(np.repeat([-1, 1], 50_000) * np.sqrt(1.04), 1, prior="normal").prior
    assert (prior.mean, prior.sd) == pytest.approx((0, 0.2), abs=1e-6)


def test_npmle_of_equal_values_is_that_value():
    result = shrink.means(np.full(10, 3.0), 1, prior="npmle")
    assert result.point() == pytest.approx(3.0)
    assert result.gap < 1e-9


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("se", [0.01, 1e-12])
def test_a_precise_row_stays(family, se):
    result = shrink.means([*B, -0.75], [1, 1, 1, 1, 1, se], prior=family)
    assert result.point()[-1] == pytest.approx(-0.75, abs=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("df", [None, 3])
def test_a_collapse_is_reported(family, df):
    result = shrink.means([-0.4, -0.1, 0, 0.2, 0.3], 1, df, weights=60, prior=family)
    assert result.point() == pytest.approx(0, abs=0.01)
    assert "collapsed to a point" in " ".join(result.sentences())
    assert not fit_of(shrink.means(B, 1, prior=family)).warnings


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("shift", "unit"), [(0, 1e-12), (0, 1e12), (1e9, 1)])
def test_units_and_shifts_change_nothing(family, shift, unit):
    values, se = sparse(40)
    plain = shrink.means(values, se, prior=family).point()
    centre = shift if family in SPIKED else None
    moved = shrink.means(values * unit + shift, se * unit, prior=family, centre=centre).point()
    assert (moved - shift) / unit == pytest.approx(plain, abs=1e-5 if shift else 1e-7)


@given(st.integers(0, 10_000), st.sampled_from(FAMILIES))
def test_weights_count_as_copies_in_any_order(seed, family):
    rng = np.random.default_rng(seed)
    (values, se), weights = sparse(12, seed), rng.integers(1, 4, 12)
    copies = rng.permutation(np.repeat(np.arange(12), weights))
    weighted = shrink.means(values, se, weights=weights, prior=family).point()
    assert shrink.means(values[copies], se[copies], prior=family).point() == pytest.approx(
        weighted[copies], abs=1e-7
    )


@pytest.mark.parametrize(
    ("family", "centre"), [*((f, None) for f in FAMILIES), *((f, "estimate") for f in SPIKED)]
)
def test_how_the_table_is_split_changes_nothing(family, centre, monkeypatch):
    values, se = sparse(12_000)
    whole = shrink.means(values, se, prior=family, centre=centre).prior
    monkeypatch.setattr(passes, "_PART", 1700)
    split = shrink.means(values[::-1], se[::-1], prior=family, centre=centre).prior
    one, other = (shrink.means(values[:99], se[:99], prior=p).point() for p in (whole, split))
    assert np.max(np.abs(one - other) / se[:99]) < 1e-6


@pytest.mark.parametrize("family", ["normal", *SPIKED])
def test_cells_give_the_fit_of_the_rows(family, monkeypatch):
    values, se = sparse(20_000)
    of_cells = shrink.means(values, se, prior=family).point()
    summarise = sketch.summarise
    monkeypatch.setattr(sketch, "summarise", lambda rows: summarise(rows, exact_rows=10**6))
    assert np.max(np.abs(shrink.means(values, se, prior=family).point() - of_cells) / se) < 1e-3


@pytest.mark.parametrize("family", SPIKED)
def test_an_estimated_centre_finds_the_spike(family):
    values, se = sparse(4000)
    result = shrink.means(values + 50, se, prior=family, centre="estimate")
    assert fit_of(result).null == pytest.approx(50, abs=0.1)
    at_truth = shrink.means(values + 50, se, prior=family, centre=50)
    assert result.log_likelihood >= at_truth.log_likelihood


@pytest.mark.parametrize("family", ["scale-mixture", "unimodal", "npmle"])
def test_a_wild_row_stays_and_spoils_no_other(family):
    values, se = sparse(500)
    result = shrink.means([*values, 1e12], [*se, 1], prior=family)
    assert result.point()[-1] == pytest.approx(1e12, abs=0.01, rel=0)
    without = shrink.means(values, se, prior=family).point()
    assert np.mean(np.abs(result.point()[:-1] - without) / se) < 0.01
    assert result.gap < 1e-6


@pytest.mark.parametrize("family", ["point-normal", "scale-mixture", "npmle"])
def test_a_spike_is_seen_among_values_spread_over_a_million_errors(family):
    rng = np.random.default_rng(0)
    truth = np.where(np.arange(30_000) % 2, rng.normal(0, 1e6, 30_000), 0.0)
    errors = shrink.means(truth + rng.normal(size=30_000), 1, prior=family).point() - truth
    assert np.mean(errors[::2] ** 2) < 0.01
    assert np.mean(errors[1::2] ** 2) == pytest.approx(1, abs=0.05)


def test_student_recovers_a_planted_prior():
    rng = np.random.default_rng(1)
    se = rng.uniform(0.5, 1.5, 100_000)
    prior = shrink.means(
        rng.normal(3 + 2 * rng.standard_t(4, se.size), se), se, prior="student"
    ).prior
    assert isinstance(prior, priors.Student)
    assert (prior.df, prior.centre, prior.scale) == pytest.approx((4, 3, 2), rel=0.03)


@pytest.mark.parametrize("df", [None, 5])
@pytest.mark.parametrize("family", ["normal", "student"])
def test_no_search_finds_a_likelier_bell(family, df):
    rng = np.random.default_rng(3)
    values = 1 + 2 * rng.standard_t(3, 60) + rng.normal(size=60)
    grid = np.linspace(-60, 60, 2401)
    noise = (stats.t(df) if df else stats.norm).pdf(values[:, None] - grid) * 0.05

    def loss(point):
        shape = stats.t(np.exp(point[2])) if family == "student" else stats.norm
        density = shape.pdf((grid - point[0]) / np.exp(point[1])) / np.exp(point[1])
        return -np.log(noise @ density).sum()

    best = optimize.minimize(loss, [0.0, 1.0, 1.0])
    result = shrink.means(values, 1, df, prior=family)
    assert result.log_likelihood == pytest.approx(-best.fun, abs=1e-5)


def test_scale_mixture_needs_none_of_the_slow_imports():
    script = (
        "import sys, scipy.special; needed = set(sys.modules); from bestguess import shrink;"
        "shrink.means([-2, 0, 1, 4], 1, prior='scale-mixture').interval();"
        "print({'scipy.optimize', 'scipy.linalg', 'scipy.stats'} & set(sys.modules) - needed)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout.strip() == b"set()"
