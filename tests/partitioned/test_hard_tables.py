"""Streamed runs agree with those in memory where the default has more to learn than a prior."""

import numpy as np
import polars as pl
import pytest
from scipy import special

from bestguess import partitioned, shrink
from bestguess.learning.summary import EXACT_ROWS

SIZES = [240, EXACT_ROWS + 508]
MEANS = {"values": "x", "se": "se"}
sizes = pytest.mark.parametrize("size", SIZES)


@pytest.fixture
def agree(in_parts, assert_same, tmp_path):
    """Compares the two runs, and returns what both said."""

    def check(verb, columns, table=None, **arguments):
        frame, table = pl.DataFrame(columns), table or {"loss": "squared"}
        size = frame.height
        parts = in_parts(frame, [0, 1, size // 7, size // 7, size // 2])
        done = partitioned.run(
            verb, parts, tmp_path / "out", table=table, chunk_bytes=size * 8, **arguments
        )
        expected = verb(**arguments, data=frame)
        assert_same(pl.read_parquet(tmp_path / "out"), expected.table(**table))
        assert done.warnings == expected.warnings
        assert set(expected.method()) <= set(done.sentences)
        return " ".join(done.sentences)

    return check


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def winners(rng, size, others=0.0):
    """Sorted, so that no part of the table is like the whole."""
    se = rng.lognormal(0, 0.3, 10 * size)
    x = rng.normal(rng.normal(0, 1.3, se.size), se)
    kept = np.flatnonzero((np.abs(x / se) > 1.96) | (rng.random(se.size) < others))[:size]
    kept = kept[np.argsort(np.abs(x / se)[kept])]
    return {"x": x[kept], "se": se[kept]}


@sizes
def test_winners_that_are_found_by_default(agree, rng, size):
    assert "only significant results" in agree(shrink.means, winners(rng, size), **MEANS)


@sizes
@pytest.mark.parametrize(("kept", "others"), [("p < 0.05", 0), ("mostly-significant", 0.1)])
def test_winners_by_a_given_rule(agree, rng, size, kept, others):
    assert "the table kept" in agree(shrink.means, winners(rng, size, others), **MEANS, kept=kept)


@pytest.mark.parametrize("units", [80, EXACT_ROWS + 100])
@pytest.mark.parametrize("quantity", ["means", "proportions", "rates"])
def test_rows_of_a_unit_that_disagree_and_lie_in_different_parts(agree, rng, quantity, units):
    unit = rng.permutation(np.arange(units).repeat(rng.integers(1, 4, units)))
    level, amount = rng.normal(rng.normal(0, 1, units)[unit], 0.6), rng.integers(30, 90, unit.size)
    first, second, names = {
        "means": (rng.normal(level, amount / 300), amount / 300, ("values", "se")),
        "proportions": (
            rng.binomial(amount, special.expit(level)),
            amount,
            ("successes", "trials"),
        ),
        "rates": (rng.poisson(amount * np.exp(level)), amount, ("count", "exposure")),
    }[quantity]
    columns, arguments = (
        {"unit": unit, "a": first, "b": second},
        dict(zip(names, "ab", strict=True)),
    )
    said = agree(getattr(shrink, quantity), columns, **arguments, by="unit")
    assert "differ by more than their own errors" in said


def wide(readings):
    return {f"r{number}": column for number, column in enumerate(readings.T)}


def long(rng, readings):
    order = rng.permutation(readings.size)
    return {"unit": order // readings.shape[1], "x": readings.ravel()[order]}


@pytest.fixture(params=[(SIZES[0], "long"), (SIZES[0], "wide"), (SIZES[1], "wide")], ids=str)
def replicates(request, agree, rng):
    """Runs a verb on simulated readings, which lie side by side or one in each row."""
    size, layout = request.param

    def check(verb, name, simulate):
        readings = simulate(size)
        if layout == "long":
            return agree(verb, long(rng, readings), **{name: "x"}, by="unit")
        return agree(verb, wide(readings), **{name: list(wide(readings))})

    return check


def test_skewed_replicates(replicates, rng):
    def orders(size):
        return rng.lognormal(3, 0.3, (size, 1)) * rng.lognormal(0, 0.8, (size, 8))

    assert "varies with the level" in replicates(shrink.means, "values", orders)


def test_variances_of_rounded_readings_that_tie(replicates, rng):
    def duplicates(size):
        return rng.normal(rng.uniform(3, 9, (size, 1)), 0.08, (size, 2)).round(1)

    assert "rounded readings" in replicates(shrink.variances, "variances", duplicates)


def test_variances_of_readings_with_heavy_tails(replicates, rng):
    def readings(size):
        return rng.lognormal(0, 0.3, (size, 1)) * rng.laplace(size=(size, 10))

    assert "excess kurtosis" in replicates(shrink.variances, "variances", readings)


@sizes
def test_proportions_that_follow_their_trials(agree, rng, size):
    trials = np.sort(np.exp(rng.uniform(0, 8, size)).astype(int))
    hits = rng.binomial(trials, special.expit(rng.normal(0.25 * np.log(trials) - 2.5, 0.1)))
    said = agree(shrink.proportions, {"m": hits, "n": trials}, successes="m", trials="n")
    assert "centre follows" in said


@sizes
def test_rates_that_follow_their_exposure(agree, rng, size):
    years = np.sort(np.exp(rng.uniform(0, 6, size)))
    events = rng.poisson(years * rng.lognormal(1 - 0.3 * np.log(years), 0.15))
    said = agree(shrink.rates, {"k": events, "years": years}, count="k", exposure="years")
    assert "centre follows" in said


@pytest.mark.parametrize("threshold", [0, 0.5])
def test_two_sided_selection(agree, rng, threshold, tmp_path):
    truth = np.where(rng.random(400) < 0.7, 0, rng.normal(0, 4, 400))
    table = {"threshold": threshold, "fdr": 0.1, "two_sided": True, "error_rates": True}
    agree(shrink.means, {"x": rng.normal(truth), "se": np.ones(400)}, table, **MEANS)
    assert set(pl.read_parquet(tmp_path / "out")["direction"]) == {"above", "below", None}
