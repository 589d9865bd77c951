"""What holds for any table: each row is answered, nothing jumps, and the prior can be kept."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special

from bestguess import priors, shrink

KINDS = ["means", "means with df", "replicates", "proportions", "rates", "variances"]
ODDITIES = ["ties", "zeros", "missing", "outlier", "trend", "by"]
# A recipe is a seed and a few words, so there is little to gain by shrinking it.
some = settings(max_examples=20, phases=[Phase.generate])
recipes = st.tuples(
    st.integers(0, 10**6),
    st.sampled_from([1, 2, 3, 4, 7, 10, 20, 50, 120, 150]),
    st.sets(st.sampled_from(ODDITIES)).map(sorted),
)


class Table(NamedTuple):
    quantity: str
    arguments: dict[str, Any]

    def fit(self, **changes):
        return getattr(shrink, self.quantity)(**self.arguments | changes)


def made(kind, seed, size, oddities):
    rng = np.random.default_rng(seed)
    unit = np.arange(size) // (3 if "by" in oddities else 1)
    amount = np.ones(size) if "ties" in oddities else rng.lognormal(0, 0.7, size)
    level = rng.normal(0, rng.choice([0.05, 1]), size)[unit]
    level += rng.normal(0, rng.choice([0, 0.5]), size) + ("trend" in oddities) * np.log(amount)
    level[0] += 8 * ("outlier" in oddities)
    if kind == "proportions":
        trials = np.ceil(10 * amount)
        hits = rng.binomial(trials.astype(int), special.expit(level - 1))
        arguments = {"successes": hits, "trials": trials}
    elif kind == "rates":
        arguments = {"count": rng.poisson(3 * amount * np.exp(level)), "exposure": amount}
    elif kind == "variances":
        df = np.ceil(3 * amount)
        arguments = {"variances": np.exp(level) * rng.chisquare(df) / df, "df": df}
    elif kind == "replicates":
        readings = rng.normal(level, amount / 2, (3, size)).T
        arguments = {"values": readings[:, 0] if "by" in oddities else readings}
    else:
        arguments = {"values": rng.normal(2 * level, amount), "se": amount}
        if kind == "means with df":
            arguments |= {"se": amount * np.sqrt(rng.chisquare(4, size) / 4), "df": 4}
    name = next(iter(arguments))
    measured = arguments[name].astype(float).round(1 if "ties" in oddities else 12)
    # The first two rows are spared, so that replicates always show some error.
    for oddity, cell, share in (("zeros", 0, 0.3), ("missing", np.nan, 0.15)):
        measured[2:][rng.random(measured[2:].shape) < share * (oddity in oddities)] = cell
    if kind == "replicates" and measured.size > 1:
        measured.flat[1] += measured.flat[0] == measured.flat[1]
    arguments[name] = measured
    if "by" in oddities and size > 1:
        arguments["by"] = unit
    elif measured.ndim == 1 and kind == "replicates":
        arguments[name] = readings
    return Table(kind if hasattr(shrink, kind) else "means", arguments)


def answers(result):
    return np.array([result.point(), *result.interval()], dtype=float).reshape(3, -1)


def assert_near(found, expected, share):
    """Within a share of the width of each row's interval."""
    found, expected = answers(found), answers(expected)
    width = np.nan_to_num(expected[2] - expected[1], nan=1, posinf=1) + 1e-9
    assert_allclose(found / width, expected / width, atol=share, rtol=0)


@pytest.mark.parametrize("kind", KINDS)
@some
@given(recipes)
def test_every_row_has_a_finite_answer_or_a_note(kind, recipe):
    table = made(kind, *recipe).fit().table()
    numbers = table.select("best_guess", "posterior_sd", "lower", "upper").to_numpy()
    finite = np.isfinite(numbers).all(axis=1)
    assert (finite | table["note"].is_not_null().to_numpy()).all()
    assert (numbers[finite, 2] <= numbers[finite, 3]).all()


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("means", "values"),
        ("means", "se"),
        ("means with df", "values"),
        ("means with df", "se"),
        ("means with df", "df"),
        ("replicates", "values"),
        ("rates", "exposure"),
        ("variances", "variances"),
        ("variances", "df"),
    ],
)
@settings(some, max_examples=12)
@given(recipes, st.booleans())
def test_a_tiny_change_of_a_column_makes_a_tiny_change(kind, name, recipe, every_row):
    table = made(kind, *recipe)
    shape = table.arguments[name if name != "df" else next(iter(table.arguments))].shape
    change = np.random.default_rng(0).choice([-1e-7, 1e-7], shape)
    change.flat[1:] *= every_row
    assert_near(table.fit(**{name: table.arguments[name] * (1 + change)}), table.fit(), 1e-3)


@pytest.mark.parametrize("kind", KINDS)
@settings(some, max_examples=12)
@given(recipes, st.sampled_from([-1e-7, 1e-7]))
def test_a_tiny_change_of_a_weight_makes_a_tiny_change(kind, recipe, change):
    table, size = made(kind, *recipe), recipe[1]
    first = table.arguments.get("by", np.arange(size)) == 0
    assert_near(table.fit(weights=1 + change * first), table.fit(), 1e-3)


def assert_kept(prior, new, path):
    prior.save(path)
    loaded = priors.load(path)
    assert_near(new.fit(prior=loaded), new.fit(prior=prior), 1e-9)
    return loaded


@pytest.mark.parametrize("kind", KINDS)
@settings(some, max_examples=12)
@given(recipes)
def test_every_learned_prior_saves_and_loads(tmp_path_factory, kind, recipe):
    seed, size, oddities = recipe
    prior = made(kind, seed, max(size, 20) if "by" in oddities else size + 4, oddities).fit().prior
    assert_kept(prior, made(kind, seed + 1, 6, oddities), tmp_path_factory.mktemp("prior") / "p")


def truth_follows_the_error(rng, size):
    se = rng.lognormal(0, 0.6, size)
    return Table(
        "means", {"values": rng.normal(0, 0.5, size) + rng.normal(2 * np.log(se), se), "se": se}
    )


def spread_follows_the_error(rng, size):
    se = rng.lognormal(0, 1, size)
    return Table("means", {"values": rng.normal(0, 3 * se), "se": se})


def truth_follows_the_error_and_a_dose(rng, size):
    arguments, dose = truth_follows_the_error(rng, size).arguments, rng.uniform(0, 4, size)
    more = {"values": arguments["values"] + dose, "covariates": {"dose": dose}}
    return Table("means", arguments | more)


def truth_follows_the_error_in_groups(rng, size):
    arguments = truth_follows_the_error(rng, size).arguments
    return Table("means", arguments | {"within": np.arange(size) % 2})


def truth_follows_the_trials(rng, size):
    trials = np.exp(rng.uniform(0, 8, size)).astype(int)
    truth = special.expit(rng.normal(0.25 * np.log(trials) - 2.5, 0.1))
    return Table("proportions", {"successes": rng.binomial(trials, truth), "trials": trials})


def truth_follows_the_exposure(rng, size):
    exposure = np.exp(rng.uniform(0, 6, size))
    truth = rng.lognormal(1 - 0.3 * np.log(exposure), 0.15)
    return Table("rates", {"count": rng.poisson(truth * exposure), "exposure": exposure})


def skewed_replicates(rng, size):
    readings = rng.lognormal(3, 0.3, (size, 1)) * rng.lognormal(0, 1, (size, 12))
    return Table("means", {"values": readings})


def skewed_means(rng, size):
    readings = skewed_replicates(rng, size).arguments["values"]
    se = readings.std(axis=1, ddof=1) / np.sqrt(12)
    return Table("means", {"values": readings.mean(axis=1), "se": se})


def skewed_means_with_df(rng, size):
    return Table("means", skewed_means(rng, size).arguments | {"df": 11})


def variances_of_heavy_tails(rng, size):
    readings = rng.lognormal(0, 0.3, (size, 1)) * rng.laplace(size=(size, 10))
    return Table("variances", {"variances": readings})


def variances_of_rounded_duplicates(rng, size):
    readings = rng.normal(rng.uniform(3, 9, (size, 1)), 0.08, (size, 2)).round(1)
    return Table("variances", {"variances": readings})


def winners(rng, size):
    values = rng.normal(0, 1.7, 20 * size)
    return Table("means", {"values": values[np.abs(values) > 1.96][:size], "se": 1})


def guides_that_disagree(rng, size):
    unit = np.arange(size).repeat(3)
    values = rng.normal(rng.normal(0, 1, size)[unit], 0.6)
    return Table("means", {"values": values, "se": 0.15, "by": unit})


def batches_that_disagree(rng, size):
    unit = np.arange(size).repeat(3)
    truth = rng.beta(4, 6, size)[unit]
    successes = rng.binomial(50, rng.beta(9 * truth, 9 * (1 - truth)))
    return Table("proportions", {"successes": successes, "trials": 50, "by": unit})


def years_that_disagree(rng, size):
    unit = np.arange(size).repeat(3)
    count = rng.poisson(rng.gamma(4, 8, size)[unit] * rng.gamma(5, 0.2, unit.size))
    return Table("rates", {"count": count, "by": unit})


@pytest.mark.parametrize(
    "simulate",
    [
        truth_follows_the_error,
        spread_follows_the_error,
        truth_follows_the_error_and_a_dose,
        truth_follows_the_error_in_groups,
        truth_follows_the_trials,
        truth_follows_the_exposure,
        skewed_replicates,
        skewed_means,
        skewed_means_with_df,
        variances_of_heavy_tails,
        variances_of_rounded_duplicates,
        winners,
        guides_that_disagree,
        batches_that_disagree,
        years_that_disagree,
    ],
)
def test_the_prior_of_a_hard_table_is_saved_with_all_that_was_learned(simulate, tmp_path):
    rng = np.random.default_rng(0)
    table = simulate(rng, 150)
    learned = table.fit()
    loaded = assert_kept(learned.prior, simulate(rng, 6), tmp_path / "prior.json")
    # A prior that lost part of the model would agree with itself, but not with the fit. Single
    # rows differ more, since as new rows they count a second time.
    again, first = answers(table.fit(prior=loaded)), answers(learned)
    assert np.mean(np.abs(again - first) / (first[2] - first[1])) < 0.01


def test_one_pair_that_nearly_ties_is_answered_as_if_it_did():
    others = [[2, 2.3], [3, 3.2], [4, 4.4], [2.5, 2.4]]
    assert_near(shrink.means([[1, 1 + 1e-7], *others]), shrink.means([[1, 1], *others]), 1e-3)


def test_replicates_that_nearly_tie_are_answered_as_those_that_do():
    table = made("replicates", 8106, 120, ODDITIES)
    change = np.random.default_rng(0).choice([-1e-7, 1e-7], 120)
    assert_near(table.fit(values=table.arguments["values"] * (1 + change)), table.fit(), 1e-3)


def growing_trend(rng, size):
    se, plain = rng.lognormal(0, 0.6, size), rng.normal(0, 1, (2, size))
    return lambda t: shrink.means(plain[0] * se + plain[1] + 3 * t * np.log(se), se=se)


def growing_skew(rng, size):
    plain = rng.normal(0, 0.5, (size, 1)) + rng.normal(size=(size, 6))
    return lambda t: shrink.means(np.expm1((t + 0.01) * plain) / (t + 0.01))


def growing_tails(rng, size):
    plain = rng.normal(size=(size, 8))
    return lambda t: shrink.variances(np.sinh((t + 0.01) * plain) / (t + 0.01))


def growing_disagreement(rng, size):
    unit = np.arange(size).repeat(3)
    truth, noise = rng.normal(3, 1, size)[unit], rng.normal(0, 0.3, unit.size)
    return lambda t: shrink.means(truth + (0.7 + 2 * t) * noise, se=0.3, by=unit)


def growing_outlier(rng, size):
    readings = rng.normal(0, 1, (size, 1)) + rng.normal(size=(size, 2))
    return lambda t: shrink.means(readings + 30 * t * (np.arange(size) == 0)[:, None])


def winners_sinking_through_the_cut(rng, size):
    values = winners(rng, size).arguments["values"]
    return lambda t: shrink.means(values - t * np.sign(values), se=1)


def exposures_drawing_apart(rng, size):
    count, plain = rng.poisson(rng.gamma(9, 2, size)), rng.normal(size=size)
    return lambda t: shrink.rates(count, np.exp(t * plain))


@pytest.mark.parametrize("size", [8, 40])
@pytest.mark.parametrize(
    "path",
    [
        growing_trend,
        growing_skew,
        growing_tails,
        growing_disagreement,
        growing_outlier,
        winners_sinking_through_the_cut,
        exposures_drawing_apart,
    ],
)
def test_nothing_jumps_on_the_way_from_one_model_to_another(path, size):
    """A random table never lies on the edge of a switch, so this closes in on the steepest step."""
    fit = path(np.random.default_rng(0), size)

    def step(pair):
        (_, before), (_, after) = pair
        return np.max(np.abs(after[0] - before[0]) / (before[2] - before[1] + 1e-9))

    points = [(t, answers(fit(t))) for t in np.linspace(0, 1, 9)]
    left, right = max(pairwise(points), key=step)
    while right[0] - left[0] > 1e-6:
        middle = (left[0] + right[0]) / 2
        left, right = max(pairwise([left, (middle, answers(fit(middle))), right]), key=step)
    # The cells and the sampled priors are whole in number, and one more shows this little.
    assert step((left, right)) < 0.02, f"from {left[0]} to {right[0]}"
