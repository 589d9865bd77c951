"""Tables on which the first release was confidently wrong. All the inputs are made up."""

import html
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from scipy import stats

from bestguess import partitioned, priors, shrink

INPUTS = Path(__file__).parent / "inputs"
MISFIT = "The prior does not fit"


@pytest.fixture
def bestguess(monkeypatch, run_words):
    """Runs `bestguess shrink` among the inputs. Output with tabs is read as with commas."""
    monkeypatch.chdir(INPUTS)

    def run(command, *more):
        done = run_words(["shrink", *shlex.split(command), *map(str, more)])
        output, messages = done.output.replace("\t", ","), " ".join(done.messages.split())
        return replace(done, output=output, messages=messages)

    return run


def covered(result, truth):
    lower, upper = result.interval()
    return (lower <= truth) & (truth <= upper)


def test_a_bad_lot_stays_below_the_specification(bestguess):
    run = bestguess("means one_bad_lot.csv --value r1 r2 --threshold 95")
    bad = run.row(lot="L9")
    assert 90.2 < bad["best_guess"] < 91.9
    assert bad["lower"] < 91.05 < bad["upper"]
    assert bad["prob_above"] < 0.05
    assert run.table.filter(pl.col("lot") != "L9")["prob_above"].min() > 0.95


def test_a_large_sample_is_not_pulled_to_the_small_ones(bestguess):
    table = bestguess("means constant_cv.csv --value r1 r2").table
    assert table["best_guess"][-1] == pytest.approx(875, rel=0.05)
    means = ((table["r1"] + table["r2"]) / 2).to_numpy()
    assert table["best_guess"].to_numpy() == pytest.approx(means, rel=0.1)


@pytest.mark.parametrize("study", ["s200", "s201"])
def test_a_row_with_a_huge_error_gets_the_population(bestguess, study):
    run = bestguess("means separated_rows.csv --value log_or --se se")
    blank, rest = run.row(study=study), run.table.filter(pl.col("se") < 100)
    low, high = np.quantile(rest["best_guess"], [0.1, 0.9])
    assert blank["lower"] < low < blank["best_guess"] < high < blank["upper"]
    assert blank["best_guess"] < 1
    assert blank["posterior_sd"] > rest["posterior_sd"].median()


def test_genes_with_almost_no_reads_are_not_selected(bestguess):
    table = bestguess(
        "means low_count_genes.csv --value log2FoldChange --se lfcSE "
        "--threshold 0 --fdr 0.1 --lower-is-better"
    ).table
    blank = table.filter(pl.col("lfcSE") > 3)
    assert (blank.height, blank["selected"].sum()) == (350, 0)


def test_guides_that_disagree_widen_their_genes_interval(bestguess):
    run = bestguess("means guides.csv --value lfc --se se --by gene")
    split, agreed = run.row(gene="A"), run.row(gene="C")
    # Three of A's four guides read about 0, and the fourth is as far below the mean again.
    assert split["lower"] < -1.5
    assert split["upper"] >= 0
    assert split["posterior_sd"] > stats.sem([-3.0, 0.1, 0.0, -0.1]) / 2
    assert agreed["lower"] < -1.5 < agreed["upper"] < 0


def test_batches_that_disagree_widen_their_sites_interval(bestguess):
    run = bestguess("proportions batches.csv --successes m --trials n --by site")
    split, agreed = run.row(site="A"), run.row(site="B")
    assert split["lower"] < 0.25 < 0.75 < split["upper"]
    assert agreed["lower"] < 0.22 < agreed["upper"]
    assert agreed["posterior_sd"] < split["posterior_sd"]


def test_duplicates_that_tie_are_evidence_of_a_small_variance(bestguess):
    table = bestguess("variances tied_duplicates.csv --value r1 r2").table
    guess, tied = table["best_guess"].to_numpy(), (table["r1"] == table["r2"]).to_numpy()
    # Three pairs in ten differ by 0.1, so the pooled variance is 0.3 · 0.1²/2.
    assert 0.0015 / 1.5 < guess.mean() < 0.0015 * 1.5
    assert guess[tied].max() < guess[~tied].min()


def test_a_smaller_variance_never_gets_a_larger_guess(bestguess):
    table = bestguess("variances 0 1e-9 0.9 1.1 1.3 0.7 1.0 --df 50").table
    guess = table["best_guess"].to_numpy()[np.argsort([0, 1e-9, 0.9, 1.1, 1.3, 0.7, 1.0])]
    assert (np.diff(guess) >= 0).all(), guess


@pytest.mark.parametrize("errors", ["--se 'LOG(OR)_SE'", "--lower L95 --upper U95"])
def test_odds_ratios_are_not_shrunk_as_plain_means(bestguess, errors):
    refused = bestguess(f"means odds_ratios.tsv --value OR {errors}")
    assert (refused.code != 0, refused.output) == (True, "")
    assert "--ratio" in refused.messages
    # 1.57 is the first release's answer with `--ratio`; the raw ratio is 4.97, give or take 87%.
    top = bestguess(f"means odds_ratios.tsv --value OR {errors} --ratio").row(ID="v33")
    assert abs(np.log(top["best_guess"] / 1.57)) < 0.6246 / 2


def test_a_moderated_t_with_its_df_covers_the_top_genes(bestguess):
    run = bestguess("means toptable_2v2.csv --value logFC --t t --df df")
    inside = run.table.select(pl.col("true_logFC").is_between("lower", "upper")).to_series()
    assert inside[:30].sum() >= stats.binom(30, 0.95).ppf(0.01)
    assert "--df" not in run.messages
    manual = (Path(__file__).parents[2] / "docs" / "means.md").read_text("utf-8")
    assert "--value logFC --t t --df" in manual


def test_a_moderated_t_with_its_df_covers_the_other_genes_too(bestguess):
    table = bestguess("means toptable_2v2.csv --value logFC --t t --df df").table
    truth = pl.col("true_logFC")
    assert table.select(truth.is_between("CI.L", "CI.R").mean()).item() >= 0.95
    assert table.select(truth.is_between("lower", "upper").mean()).item() >= 0.9


def test_adjusted_p_values_are_refused(bestguess):
    refused = bestguess("means toptable_2v2.csv --value logFC --p-value adj.P.Val")
    assert (refused.code != 0, refused.output) == (True, "")
    assert "adjusted" in refused.messages


def test_errors_from_p_values_say_that_they_assume_a_large_sample(bestguess):
    run = bestguess("means toptable_2v2.csv --value logFC --p-value P.Value")
    assert run.table.height == 600
    assert "as if each sample were large" in run.messages
    assert "--df" in run.messages


def test_rows_far_from_zero_are_not_taken_for_winners(bestguess):
    run = bestguess("means far_from_zero.csv --value rate --se se")
    everything = bestguess("means far_from_zero.csv --value rate --se se --kept all").table
    assert "significant" not in run.messages
    assert shrink.means("rate", se="se", data=pl.read_csv("far_from_zero.csv")).warnings == ()
    moved = (run.table["best_guess"] - everything["best_guess"]) / everything["posterior_sd"]
    assert moved.abs().max() < 0.01


def test_s_values_keep_their_promise_among_many_exact_zeros():
    rng, false, found = np.random.default_rng(0), 0, 0
    for _ in range(4):
        truth = np.where(rng.random(5000) < 0.9, 0, rng.normal(0, 3, 5000))
        result = shrink.means(rng.normal(truth, 1), se=1)
        claimed = result.s_values() < 0.1
        false += np.sum(claimed & (truth * result.point() <= 0))
        found += claimed.sum()
    assert found > 600
    assert false <= stats.binom(found, 0.1).ppf(0.99)


@pytest.fixture(scope="module")
def uneven():
    rng = np.random.default_rng(0)
    se = rng.uniform(0.2, 1.5, 500)
    return shrink.means(rng.normal(rng.normal(0, 0.6, 500), se), se=se)


def surest(probability, fdr):
    """The most rows, from the likeliest down, whose mean chance of being false is within `fdr`."""
    order = np.argsort(-probability)
    chosen = np.zeros(order.size, bool)
    chosen[order] = np.cumsum(1 - probability[order]) <= fdr * np.arange(1, order.size + 1)
    return chosen


def test_selection_at_zero_agrees_with_the_probabilities_shown(uneven):
    shown, chosen = uneven.prob_above(0), uneven.select(above=0, fdr=0.1)
    assert shown.max() > 0.99
    assert chosen.tolist() == surest(shown, 0.1).tolist()


def test_selection_elsewhere_shows_the_probability_that_it_used(uneven):
    table = uneven.table(threshold=0.2, fdr=0.1)
    used, chosen = table["prob_discovery"].to_numpy(), uneven.select(above=0.2, fdr=0.1)
    assert chosen.any()
    assert chosen.tolist() == table["selected"].to_list() == surest(used, 0.1).tolist()
    assert (used <= table["prob_above"].to_numpy() + 1e-9).all()


def test_three_duplicates_with_unequal_sds_are_covered():
    rng, hits = np.random.default_rng(0), []
    for _ in range(80):
        truth, sd = rng.normal(0, 1, 3), rng.lognormal(0, 1, 3)
        hits.append(covered(shrink.means(rng.normal(truth, sd, (2, 3)).T), truth))
    assert np.mean(hits) >= 0.92


def test_five_rates_with_exposures_over_eight_decades_are_covered():
    rng, hits, errors = np.random.default_rng(0), [], []
    for _ in range(80):
        truth, exposure = rng.lognormal(0, 1, 5), 10 ** rng.uniform(-2, 6, 5)
        count = rng.poisson(truth * exposure)
        result = shrink.rates(count, exposure)
        hits.append(covered(result, truth))
        errors.append((np.array([result.point(), count / exposure]) - truth) ** 2)
    ours, raw = np.mean(errors, axis=(0, 2))
    assert np.mean(hits) >= 0.92
    assert ours <= raw


@pytest.mark.parametrize("size", [20, 120])
@pytest.mark.parametrize("shape", ["clusters", "outliers", "trend"])
def test_a_millionth_of_one_weight_changes_next_to_nothing(shape, size):
    rng = np.random.default_rng(size)
    se = rng.lognormal(0, 0.5, size)
    truth = {
        "clusters": 5.0 * rng.integers(0, 2, size),
        "outliers": rng.standard_t(1.5, size),
        "trend": 1.5 * np.log(se),
    }[shape]
    values = rng.normal(truth, se)
    whole, less = (
        shrink.means(values, se=se, weights=[first] + [1] * (size - 1)).point()
        for first in (1, 0.999999)
    )
    assert np.abs((whole - less) / se).max() < 1e-3


@pytest.fixture(params=["given", "named", "default"])
def misfit(request, tmp_path):
    """A file, and the arguments under which its rows are not as the prior predicts."""
    rng = np.random.default_rng(0)
    values, prior = {
        "given": (rng.normal(0, 4, 400), "normal(0, 1)"),
        "named": (rng.normal(rng.choice([-6, 6], 400)), "normal"),
        # The errors are SDs of readings: five times too large.
        "default": (rng.normal(3, 0.2, 400), "auto"),
    }[request.param]
    pl.DataFrame({"x": values, "se": 1.0}).write_csv(tmp_path / "in.csv")
    result = shrink.means(values, se=1, prior=priors.parse(prior))
    assert not result.check().fits
    return tmp_path / "in.csv", prior, result


def text_of(path):
    if path.suffix == ".html":
        return html.unescape(path.read_text("utf-8"))
    return str(list(openpyxl.load_workbook(path)["About"].values))


def test_a_misfit_is_among_the_warnings_and_says_what_to_try(misfit):
    *_, result = misfit
    (warning,) = (each for each in result.warnings if MISFIT in each)
    assert "`prior`" in warning or "`within`" in warning


def test_a_misfit_reaches_the_standard_error_the_workbook_and_the_report(
    bestguess, misfit, tmp_path
):
    source, prior, _ = misfit
    command = "means", source, "--value", "x", "--se", "se", "--prior", prior
    files = tmp_path / "out.xlsx", tmp_path / "out.html"
    piped = bestguess(*command)
    assert piped.table.height == 400
    assert MISFIT in piped.messages
    written = bestguess(*command, "-o", files[0], "--report", files[1])
    assert MISFIT in written.messages
    assert [MISFIT in text_of(file) for file in files] == [True, True]


def test_a_misfit_reaches_a_streamed_run(bestguess, misfit, tmp_path):
    source, prior, _ = misfit
    arguments = {"values": "x", "se": "se", "prior": prior, "chunk_bytes": 2000}
    done = partitioned.run(shrink.means, source, tmp_path / "out.csv", **arguments)
    assert any(MISFIT in warning for warning in done.warnings)
    (parts := tmp_path / "parts").mkdir()
    for number, part in enumerate(pl.read_csv(source).iter_slices(150)):
        part.write_parquet(parts / f"{number}.parquet")
    options = "--value", "x", "--se", "se", "--prior", prior
    run = bestguess("means", parts, *options, "-o", f"{tmp_path}/out/")
    assert run.code == 0
    assert MISFIT in run.messages
