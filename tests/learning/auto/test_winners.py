"""Tables that hold only the rows which passed a rule, and innocent tables that resemble them."""

import numpy as np
import pytest

from bestguess import InputError, priors, shrink


def winners(rng, size, passes, sd=1.0):
    """The truths, values and errors of the first rows that pass."""
    se = rng.lognormal(0, 0.4, 200 * size)
    truth = rng.normal(0, sd, se.size)
    values = rng.normal(truth, se)
    rows = np.flatnonzero(passes(values, se))[:size]
    return truth[rows], values[rows], se[rows]


def coverage(result, truth):
    lower, upper = result.interval()
    return np.mean((lower <= truth) & (truth <= upper))


def names_kept(result):
    return any("`kept=" in warning for warning in result.warnings)


RULES = {
    "p < 0.05": lambda values, se: np.abs(values / se) > 1.96,
    "z > 1.645": lambda values, se: values / se > 1.645,
    "z < -1.96": lambda values, se: values / se < -1.96,
    "|z| > 3": lambda values, se: np.abs(values / se) > 3,
    "value > 2.5": lambda values, se: values > 2.5,
}


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("told", [False, True])
def test_winners_get_nearly_the_answers_of_the_true_prior(rule, told):
    truth, values, se = winners(np.random.default_rng(0), 400, RULES[rule])
    result = shrink.means(values, se=se, kept=rule if told else None)
    ideal = values / (1 + se**2)
    assert np.mean((result.point() - ideal) ** 2) < 0.1 * np.mean((values - ideal) ** 2)
    assert coverage(result, truth) > 0.9
    assert names_kept(result) != told


@pytest.mark.parametrize("size", [30, 300])
def test_winners_on_one_side_are_not_taken_for_skewed_readings(size):
    truth, values, se = winners(np.random.default_rng(0), size, RULES["z < -1.96"], sd=0)
    result = shrink.means(values, se=se)
    assert coverage(result, truth) > 0.9
    assert not result.select(below=0, fdr=0.05).any()


def test_publication_bias_is_found_and_allowed_for():
    rng = np.random.default_rng(0)
    truth, values, se = winners(
        rng, 600, lambda x, se: (np.abs(x / se) > 1.96) | (rng.random(x.size) < 0.1)
    )
    found, told, denied = (
        shrink.means(values, se=se, kept=kept) for kept in (None, "mostly-significant", "all")
    )
    errors = [np.mean((each.point() - truth) ** 2) for each in (found, told, denied)]
    assert max(errors[:2]) < 0.85 * errors[2]
    assert "mostly-significant" in found.warnings[0]


def test_a_short_table_that_begins_at_a_customary_cut_is_warned_of():
    assert names_kept(shrink.means([2.0, 2.1, 2.4, 2.2, 3.0], se=1))


@pytest.mark.parametrize("size", [30, 200])
@pytest.mark.parametrize(("centre", "sd"), [(0, 1), (3, 0), (5, 0), (6, 1), (11, 1.5)])
def test_values_that_are_simply_far_from_zero_raise_no_alarm(size, centre, sd):
    rng = np.random.default_rng(0)
    tables = rng.normal(centre, np.hypot(1, sd), (20, size))
    assert sum(names_kept(shrink.means(values, se=1)) for values in tables) <= 1


def test_an_edge_in_the_truths_and_equal_values_raise_no_alarm():
    rng = np.random.default_rng(0)
    se = rng.uniform(0.1, 0.5, (20, 100))
    tables = rng.normal(1 + rng.exponential(5, se.shape), se)
    assert sum(names_kept(shrink.means(x, se=e)) for x, e in zip(tables, se, strict=True)) <= 1
    assert not names_kept(shrink.means(np.full(50, 2.1), se=1))


def test_only_a_learned_prior_is_harmed_by_a_cut():
    _, values, se = winners(np.random.default_rng(1), 200, RULES["p < 0.05"])
    assert "cannot be trusted" in shrink.means(values, se=se, prior="normal").warnings[0]
    assert not names_kept(shrink.means(values, se=se, prior=priors.Normal(0, 1)))


@pytest.mark.parametrize(
    ("kept", "message"), [("p < 0.05", "does not pass the rule"), ("big", "Write a rule like")]
)
def test_a_rule_that_cannot_be_right_is_refused(kept, message):
    with pytest.raises(InputError, match=message):
        shrink.means([2.5, 3.0, 0.4, 4.0], se=1, kept=kept)


@pytest.mark.parametrize(
    ("name", "columns", "rule", "most"),
    [
        ("replications", ("estimate", "replication"), lambda z: z > 1.96, 0.72),
        ("bmi_halves", ("beta", "beta_rep"), lambda z: np.abs(z) > 3, 0.97),
    ],
)
def test_real_winners_predict_their_later_measurements(name, columns, rule, most, shared_table):
    table = shared_table(f"data/{name}")
    rows = rule(table[columns[0]] / table["se"])
    first, later = (table[column][rows] for column in columns)
    point = shrink.means(first, se=table["se"][rows]).point()
    assert np.sum((point - later) ** 2) <= most * np.sum((first - later) ** 2)
