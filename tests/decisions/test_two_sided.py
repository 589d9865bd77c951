import io
import re
import sys
import zipfile

import numpy as np
import polars as pl
import pytest
from scipy import stats

from bestguess import InputError, estimate, partitioned, priors, shrink
from bestguess.cli import main

UNIT = priors.Normal(0, 1)
VALUES = np.random.default_rng(0).normal(0, 3, 200)
# The posteriors of VALUES, with an error of 1 and the prior UNIT.
POSTERIOR = stats.norm(VALUES / 2, 0.5**0.5)
BOTH = {"threshold": 0, "fdr": 0.05, "two_sided": True}


def largest_set(true, fdr):
    """The most rows whose mean chance of being false is at most `fdr`, by trying every cut."""
    true = np.asarray(true)
    cuts = [cut for cut in true if np.mean(1 - true[true >= cut]) <= fdr]
    return true >= min(cuts, default=np.inf)


def check(table, above, below, fdr):
    chosen = largest_set(np.maximum(above, below), fdr)
    sides = np.where(chosen, np.where(above > below, "above", "below"), None).tolist()
    assert set(sides) == {"above", "below", None}
    assert table["direction"].to_list() == sides
    np.testing.assert_array_equal(table["selected"], chosen)
    np.testing.assert_allclose(table["prob_discovery"], np.maximum(above, below), atol=1e-8)
    np.testing.assert_allclose(table["prob_above"], above, atol=1e-8)
    np.testing.assert_allclose(table["prob_below"], below, atol=1e-8)
    return chosen


def sparse(seed, size, nulls=0.8):
    rng = np.random.default_rng(seed)
    truth = np.where(rng.random(size) < nulls, 0, rng.normal(0, 4, size))
    se = np.exp(rng.normal(0, 0.3, size))
    return truth, rng.normal(truth, se), se


def false_share(table, truth, edge):
    side = table["direction"].replace_strict({"above": 1, "below": -1}, default=0).to_numpy()
    return np.mean((side * truth)[side != 0] <= edge) if side.any() else 0.0


@pytest.mark.parametrize("edge", [0, 0.7])
def test_one_rate_covers_both_sides(edge):
    result = shrink.means(VALUES, se=1, prior=UNIT)
    table = result.table(threshold=edge, fdr=0.05, two_sided=True)
    chosen = check(table, POSTERIOR.sf(edge), POSTERIOR.cdf(-edge), 0.05)
    np.testing.assert_array_equal(result.select(beyond=edge, fdr=0.05), chosen)
    assert table.columns[-4:] == ["prob_discovery", "selected", "direction", "note"]


@pytest.mark.parametrize("edge", [1, 2, 0.5])
def test_the_edges_of_a_ratio_are_reciprocal(edge):
    result = shrink.means(np.exp(VALUES), se=1, ratio=True, prior=UNIT)
    table, far = result.table(threshold=edge, fdr=0.05, two_sided=True), abs(np.log(edge))
    check(table, POSTERIOR.sf(far), POSTERIOR.cdf(-far), 0.05)


def test_a_proportion_is_above_or_below_one_value():
    hits = np.arange(41)
    table = shrink.proportions(hits, 40, prior=priors.Beta(2, 3)).table(**BOTH | {"threshold": 0.3})
    posterior = stats.beta(2 + hits, 43 - hits)
    check(table, posterior.sf(0.3), posterior.cdf(0.3), 0.05)


@pytest.mark.parametrize(
    ("ratio", "function", "edge", "own_edges", "falls"),
    [
        (False, lambda x: -10 * x, 7, (0.7, -0.7), True),
        (False, np.exp, 2, (np.log(2), np.log(2)), False),
        (True, np.log2, 1, (np.log(2), -np.log(2)), False),
        (True, lambda x: x**-2.0, 4, (np.log(2), -np.log(2)), True),
        (True, lambda x: 100 * x, 200, (np.log(2), np.log(2)), False),
        (True, lambda x: x - 1, 0.5, (np.log(1.5), np.log(0.5)), False),
    ],
)
def test_the_edges_are_those_of_the_transformed_quantity(ratio, function, edge, own_edges, falls):
    result = shrink.means(np.exp(VALUES) if ratio else VALUES, se=1, ratio=ratio, prior=UNIT)
    table = result.transform(function).table(threshold=edge, fdr=0.02, two_sided=True)
    tails = POSTERIOR.sf(own_edges[0]), POSTERIOR.cdf(own_edges[1])
    check(table, *(tails[::-1] if falls else tails), 0.02)


def test_with_no_prior_the_p_values_are_two_sided():
    rng = np.random.default_rng(0)
    readings = rng.normal(rng.choice([-2, 0, 0, 0, 2], 200)[:, None], 1, (200, 5))
    test = stats.ttest_1samp(readings, 0, axis=1)
    table = estimate.mean(readings).table(**BOTH)
    chosen = stats.false_discovery_control(test.pvalue) <= 0.05
    sides = np.where(chosen, np.where(test.statistic > 0, "above", "below"), None).tolist()
    assert chosen.any()
    assert table["direction"].to_list() == sides
    assert "prob_discovery" not in table.columns


def test_a_ratio_with_no_prior():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 100, 12))
    x *= rng.choice([0.2, 1, 5], (100, 1))
    ratio, f = x.var(axis=1) / y.var(axis=1), stats.f(11, 11)
    p_values = np.minimum(2 * np.minimum(f.sf(ratio / 2), f.cdf(ratio * 2)), 1)
    chosen = estimate.variance_ratio(x, y).select(beyond=0.5, fdr=0.1)
    assert ratio[chosen].min() < 1 < ratio[chosen].max()
    np.testing.assert_array_equal(chosen, stats.false_discovery_control(p_values) <= 0.1)


@pytest.mark.parametrize("fdr", [0.01, 0.05, 0.3])
def test_with_a_point_mass_it_is_the_s_values(fdr):
    _, values, se = sparse(0, 1000)
    result = shrink.means(values, se=se, prior="point-normal")
    np.testing.assert_array_equal(result.select(beyond=0, fdr=fdr), result.s_values() <= fdr)
    scaled = result.transform(lambda x: 100 * x)
    np.testing.assert_array_equal(scaled.select(beyond=0, fdr=fdr), result.s_values() <= fdr)


@pytest.mark.parametrize("edge", [0, 1])
@pytest.mark.parametrize(("prior", "least"), [("point-normal", 0.08), ("auto", 0.01)])
def test_the_false_discovery_rate_holds(prior, least, edge):
    shares = []
    for seed in range(10):
        truth, values, se = sparse(seed, 2000)
        table = shrink.means(values, se=se, prior=prior).table(
            threshold=edge, fdr=0.1, two_sided=True
        )
        shares.append(false_share(table, truth, edge))
    # Some 2,500 discoveries give a standard error of 0.006.
    assert least < np.mean(shares) < 0.115


def test_top_takes_the_farthest_out():
    values, se = np.array([6, -9, 8, -5, 0.1, 120]), [1, 1, 1, 1, 1, 4]
    rule = {"fdr": 0.001, "top": 3}
    chosen = shrink.means(values, se=se, prior=UNIT).select(beyond=0, **rule)
    assert np.flatnonzero(chosen).tolist() == [1, 2, 5]
    ratios = shrink.means(np.exp(values), se=se, ratio=True, prior=UNIT)
    np.testing.assert_array_equal(ratios.select(beyond=1, **rule), chosen)
    table = ratios.table(threshold=1, two_sided=True, **rule)
    assert table["direction"].to_list() == [None, "below", "above", None, None, "above"]


def test_weights_count_as_repeated_rows():
    weights = np.random.default_rng(1).integers(0, 5, VALUES.size)
    chosen = shrink.means(VALUES, se=1, weights=weights, prior=UNIT).select(beyond=0.5, fdr=0.05)
    true = np.maximum(POSTERIOR.sf(0.5), POSTERIOR.cdf(-0.5))
    np.testing.assert_array_equal(chosen.repeat(weights), largest_set(true.repeat(weights), 0.05))
    assert not chosen[weights == 0].any()


@pytest.mark.parametrize("sides", [{}, {"lower_is_better": True}, {"two_sided": True}])
@pytest.mark.parametrize("context", [{}, {"within": "arm"}, {"covariates": "x"}])
def test_the_selection_follows_from_its_column(sides, context):
    _, values, se = sparse(0, 400)
    frame = pl.DataFrame({"v": values, "se": se, "arm": ["a", "b"] * 200, "x": range(400)})
    result = shrink.means("v", se="se", data=frame, **context)
    table = result.table(threshold=0.5, fdr=0.1, **sides)
    assert table["selected"].any()
    np.testing.assert_array_equal(table["selected"], largest_set(table["prob_discovery"], 0.1))
    part = result.table(threshold=0.5, fdr=0.1, rows=np.arange(400) % 3 == 0, **sides)
    names = [name for name in ("prob_discovery", "selected", "direction") if name in table]
    assert part[names].equals(table[names].gather_every(3))


def test_small_probabilities_keep_their_digits_and_missing_rows_stay_empty():
    result = shrink.means([-20, np.nan, 0.1], se=1, prior=UNIT)
    chance = result.table(threshold=0, fdr=0.1)["prob_discovery"]
    assert chance[0] == pytest.approx(stats.norm.sf(0, -10, 0.5**0.5), rel=1e-9, abs=0)
    assert chance[1] is None
    assert result.table(**BOTH)["direction"].to_list() == ["below", None, None]
    assert "prob_discovery" not in result.table(threshold=0, top=1).columns


def test_one_unit():
    result = shrink.means(-5, se=1, prior=UNIT)
    assert result.select(beyond=0, fdr=0.05) is True
    assert "The chance that it is below 0 is over 99.9%." in result.findings(**BOTH)


def test_edges_that_cannot_be_name_the_remedy():
    means = shrink.means([1, 2], se=1, prior=UNIT)
    ratios = shrink.means([1, 2], se=1, ratio=True, prior=UNIT)
    for result, edge, remedy in [
        (means, -2, "Give 2 "),
        (ratios, 0, "Give 1 "),
        (ratios, -2, "Give 1 "),
        (estimate.rate_ratio((3, 9), (1, 1)), 0, "Give 1 "),
        (estimate.proportion(3, 9), -0.1, "between 0 and 1"),
    ]:
        with pytest.raises(InputError, match=f"`beyond`.*{remedy}"):
            result.select(beyond=edge, fdr=0.1)
        with pytest.raises(InputError, match=f"`threshold`.*{remedy}"):
            result.table(threshold=edge, fdr=0.1, two_sided=True)
    for options in ({"beyond": 0}, {"beyond": 0, "above": 0, "fdr": 0.1}):
        with pytest.raises(InputError, match="one of"):
            means.select(**options)
    with pytest.raises(InputError, match="needs `fdr`"):
        means.table(threshold=0, two_sided=True)


def test_each_side_has_its_own_count_and_total():
    result = shrink.means([10, 12, -8, -14, -16, 0], se=1, prior=UNIT)
    said = " ".join(result.findings(**BOTH))
    assert "5 rows are selected as above 0 or below 0" in said
    assert re.search(r"2 of them are above 0[^.]*\. Their true total is about 11 ", said)
    assert re.search(r"3 of them are below 0[^.]*\. Their true total is about -19 ", said)
    assert said.count("total") == 2


@pytest.fixture
def command(tmp_path, monkeypatch):
    """A command on a table that has a `direction` of its own."""
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"id": range(200), "v": VALUES, "direction": "+"}).write_csv("in.csv")
    options = "--value v --se 1 --prior normal(0,1) --threshold 0 --fdr 0.01 --two-sided"
    return lambda source, *more: main(["shrink", "means", source, *options.split(), *more])


@pytest.mark.parametrize("source", ["in.csv", "i*.csv"])
def test_the_command(command, source, capsys, monkeypatch):
    assert command(source) == 0
    table = pl.read_csv(io.StringIO(capsys.readouterr().out))
    table = table.with_columns(direction="direction_guess")
    check(table, POSTERIOR.sf(0), POSTERIOR.cdf(0), 0.01)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert command(source, "-o", "out.csv") == 0
    shown = [int(line.split()[0]) for line in capsys.readouterr().out.splitlines()[1:11]]
    assert shown == [*np.argsort(-VALUES)[:5], *np.argsort(VALUES)[:5]]


def test_a_side_takes_the_room_that_the_other_leaves(tmp_path):
    pl.DataFrame({"v": [9.0, *range(-10, -50, -1)]}).write_csv(tmp_path / "in.csv")
    done = partitioned.run(shrink.means, tmp_path, None, table=BOTH, values="v", se=1, prior=UNIT)
    assert done.head["direction"].to_list() == ["above"] + ["below"] * 19


def test_the_report_and_the_workbook_explain_the_columns(command, tmp_path):
    assert command("in.csv", "-o", "out.xlsx", "--report", "out.html") == 0
    page = (tmp_path / "out.html").read_text("utf-8")
    assert "that the true value is above 0 or below 0, whichever is likelier" in page
    assert "the side on which a selected row is claimed to lie" in page
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        assert any(b"prob_discovery is the" in book.read(name) for name in book.namelist())
