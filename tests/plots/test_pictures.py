import io
import subprocess
import sys

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import stats

from bestguess import InputError, estimate, plots, priors, shrink

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

VALUES = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
SCHOOLS = pl.DataFrame({"school": list("ABCDEFGH"), "value": VALUES, "se": ERRORS})
# Under a normal(8, 6) prior.
KEPT = 36 / (36 + ERRORS**2)
GUESSES, SPREADS = 8 + KEPT * (VALUES - 8), ERRORS * np.sqrt(KEPT)


def schools(table=SCHOOLS):
    return shrink.means("value", se="se", data=table, prior=priors.Normal(8, 6))


def score(prior=None):
    return shrink.means(125, se=10, prior=prior or priors.Normal(110, 15))


def many(size, **options):
    rng = np.random.default_rng(size)
    se = rng.uniform(0.5, 2, size)
    values = rng.normal(0, np.hypot(1, se))
    return shrink.means(values, se=se, **{"prior": priors.Normal(0, 1), **options})


def drawn(result, kind=None, **options):
    return result.plot(kind, ax=Figure(layout="constrained").add_subplot(), **options)


def line(ax, label):
    [found] = [each for each in ax.lines if each.get_label().startswith(label)]
    return np.asarray(found.get_xdata(), float), np.asarray(found.get_ydata(), float)


def words(ax):
    return " ".join(text.get_text() for text in ax.texts).replace("\n", " ")


def names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_forest_shows_each_answer_beside_its_measurement():
    ax, order = drawn(schools(), level=0.9), np.argsort(-GUESSES)
    assert names(ax) == SCHOOLS["school"].gather(order).to_list()
    assert line(ax, "Best guess")[0] == pytest.approx(GUESSES[order])
    assert line(ax, "Measured")[0] == pytest.approx(VALUES[order])
    own, shrunk = (np.array(lines.get_segments())[:, :, 0].T for lines in ax.collections)
    assert own == pytest.approx(np.array(stats.norm.interval(0.9, VALUES, ERRORS))[:, order])
    assert shrunk == pytest.approx(np.array(stats.norm.interval(0.9, GUESSES, SPREADS))[:, order])


def test_forest_of_many_rows_shows_both_ends_and_says_so():
    result = many(500)
    ax, ranked = drawn(result, "forest"), np.sort(result.point())[::-1]
    assert line(ax, "Best guess")[0] == pytest.approx(np.r_[ranked[:10], ranked[-10:]])
    assert "480 more rows" in words(ax)


def test_rows_can_be_chosen():
    assert names(drawn(schools(), rows=["C", "A"])) == ["A", "C"]
    assert names(drawn(schools(), rows=VALUES > 15)) == ["A", "G"]


def test_unit_draws_three_densities_on_one_scale():
    ax = drawn(score())
    curves = {
        "Prior": stats.norm(110, 15),
        "Measured": stats.norm(125, 10),
        "Posterior": stats.norm(120.3846, 8.3205),
    }
    for label, expected in curves.items():
        x, y = line(ax, label)
        assert y / np.ptp(ax.get_xlim()) == pytest.approx(expected.pdf(x), rel=2e-3)


def test_a_density_on_a_log_axis_is_that_of_the_log():
    ax = drawn(shrink.means(2.0, se=1, ratio=True, prior=priors.Normal(0, 1)))
    x, y = line(ax, "Posterior")
    assert ax.get_xscale() == "log"
    expected = stats.norm.pdf(np.log(x), np.log(2) / 2, 0.5**0.5)
    assert y / np.ptp(np.log(ax.get_xlim())) == pytest.approx(expected, rel=2e-3)


def test_draws_give_a_smooth_curve():
    ax = drawn(estimate.model(draws=np.random.default_rng(0).normal(size=2000)))
    x, y = line(ax, "Posterior")
    assert y / np.ptp(ax.get_xlim()) == pytest.approx(stats.norm.pdf(x), abs=0.04)


def test_a_point_mass_is_a_spike_and_no_part_of_the_curve():
    prior = priors.Mixture([priors.Discrete([0], [1]), priors.Normal(0, 2)], [0.8, 0.2])
    ax = drawn(many(200, prior=prior), "prior")
    x, y = line(ax, "True values")
    assert "80% at exactly 0" in words(ax)
    assert y / np.ptp(ax.get_xlim()) == pytest.approx(0.2 * stats.norm.pdf(x, 0, 2), rel=2e-3)


def test_histogram_counts_weights_and_keeps_to_whole_counts():
    result = shrink.rates([0, 1, 2], weights=[70, 20, 10], prior=priors.Gamma(1, 2))
    heights, edges, _ = drawn(result, "prior").patches[0].get_data()
    assert edges[:4] == pytest.approx([-0.5, 0.5, 1.5, 2.5])
    assert heights[:3] / heights.sum() == pytest.approx([0.7, 0.2, 0.1])


def test_loss_curve_is_the_variance_plus_the_squared_distance():
    x, y = drawn(score(), "loss").lines[0].get_data()
    assert y == pytest.approx(69.2308 + (x - 120.3846) ** 2, rel=1e-4)


def test_loss_curve_without_a_formula():
    x, y = drawn(score(), "loss", loss="absolute").lines[0].get_data()
    distance = stats.foldnorm(np.abs(x - 120.3846) / 8.3205, scale=8.3205)
    assert y == pytest.approx(distance.mean(), rel=1e-4)


def test_scatter_of_a_large_table_is_a_sample_and_says_so():
    ax = drawn(many(20_000))
    kept = [np.divide(*line(ax, third)[::-1]) for third in ("Most", "Middle", "Noisiest")]
    # A row keeps 1 / (1 + se²) of its value, and the errors are uniform from 0.5 to 2.
    assert [share.max() for share in kept] == pytest.approx([0.8, 0.5, 1 / 3.25], abs=0.02)
    assert sum(map(len, kept)) == 2000
    assert "2,000 of 20,000 rows" in words(ax)


def test_a_wild_row_does_not_squeeze_the_others():
    values = np.r_[np.linspace(-2, 2, 99), 1e6]
    ax = drawn(shrink.means(values, se=1, prior=priors.Normal(0, 1)), "shrinkage")
    assert ax.get_xlim()[1] < 3
    assert "Off the picture: 1 row" in words(ax)


@pytest.mark.parametrize("quantity", ["means", "proportions", "rates", "variances"])
def test_funnel_holds_the_stated_share_when_all_truths_are_equal(quantity):
    rng = np.random.default_rng(1)
    sizes = rng.integers(40, 400, 3000)
    data = {
        "means": (rng.normal(0.3, sizes), sizes),
        "proportions": (rng.binomial(sizes, 0.3), sizes),
        "rates": (rng.poisson(0.3 * sizes), sizes),
        "variances": (0.3 * rng.chisquare(sizes) / sizes, sizes),
    }[quantity]
    result = getattr(shrink, quantity)(*data, prior=priors.Discrete([0.3], [1]))
    ax = drawn(result, "funnel", level=0.9, loss="squared")
    inside = ax.collections[0].get_paths()[0].contains_points(np.c_[line(ax, "Measured")])
    assert inside.mean() == pytest.approx(0.9, abs=0.02)


def test_check_follows_the_diagonal_only_if_the_prior_fits():
    def slope(prior):
        return np.polyfit(*drawn(many(2000, prior=prior), "check").lines[-1].get_data(), 1)[0]

    assert slope(priors.Normal(0, 1)) == pytest.approx(1, abs=0.1)
    assert slope(priors.Normal(0, 5)) < 0.4


def awkward_results():
    groups, wide = np.arange(60) % 3, np.linspace(0, 1, 60)
    gaps = {"values": [1, np.nan, 3, 4, 9, 2], "se": [1, 1, np.inf, 0, 2, 1]}
    return {
        "gaps": lambda: shrink.means(**gaps),
        "too few": lambda: shrink.means([1, 2], se=1),
        "within": lambda: many(60, prior="normal", within=groups),
        "covariates": lambda: many(60, prior="point-normal", covariates=wide),
        "far from 0": lambda: shrink.means(1e9 + VALUES, se=ERRORS, prior="normal"),
        "falling map": lambda: schools().transform(lambda x: np.exp(-x / 10)),
        "no successes": lambda: shrink.proportions([0, 0, 0, 0], [20, 35, 50, 80]),
        "tied variances": lambda: shrink.variances(
            [0, 1, 2, 0.5], [1, 2, 3, 4], prior="inverse-gamma"
        ),
        "two readings": lambda: estimate.sd([10.1, 10.3]),
        "lots": lambda: estimate.sd([[1, 1.2, 1.5], [2, np.nan, np.nan], [3, 3.9, np.nan]]),
        "none of 20": lambda: estimate.proportion(0, trials=20),
    }


@pytest.mark.parametrize("name", awkward_results())
def test_every_picture_is_drawn_or_refused_with_a_reason(name):
    result, refused = awkward_results()[name](), set()
    for kind in plots.KINDS:
        try:
            ax = result.plot(kind, ax=Figure().add_subplot())
        except InputError:
            refused.add(kind)
            continue
        assert np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all()
        assert any(np.isfinite(each.get_xydata()).any() for each in ax.lines)
    expected = {"shrinkage", "prior", "funnel", "check"} if result.shrinkage is None else set()
    assert refused == ({"prior", "funnel", "check"} if name == "too few" else expected)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: schools().plot("forrest"), "Did you mean 'forest'"),
        (lambda: schools().plot(unit="Z"), "no unit 'Z'"),
        (lambda: schools().plot(path="picture.docx"), r"End its name in \.png"),
        (lambda: estimate.sd([1, 2, 4]).plot("prior"), "only `shrink`"),
        (lambda: estimate.sd([1, 2]).plot("loss", loss="squared"), "finite best guess"),
        (lambda: score().plot("loss", loss="zero-one"), "same at every value"),
    ],
)
def test_refusals_name_the_way_out(draw, message):
    with pytest.raises(InputError, match=message):
        draw()


def test_names_are_text_and_need_no_missing_glyph():
    odd = [
        "$x^$",
        "<script>",
        "_hidden",
        "東京",
        "a\x1bb",
        "long " * 40,
        "\U0010fffd",
        "\U0010fffc",
    ]
    result = schools(SCHOOLS.with_columns(school=pl.Series(odd)))
    for kind in ("forest", "shrinkage", "unit"):
        ax = drawn(result, kind)
        ax.figure.savefig(io.BytesIO(), format="png", dpi=40)
        assert ax.get_position().width > 0.35
    shown = names(drawn(result))
    assert {"$x^$", "<script>", "a\\x1bb", "□ (row 7)", "□ (row 8)"} <= set(shown)


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")]
)
def test_files_leave_no_trace_in_matplotlib(tmp_path, suffix, start):
    settings = dict(matplotlib.rcParams)
    ax = score().plot(path=tmp_path / f"score.{suffix}")
    assert [file.read_bytes()[: len(start)] for file in tmp_path.iterdir()] == [start]
    assert ax.figure.canvas.manager is None
    assert dict(matplotlib.rcParams) == settings


def test_matplotlib_is_loaded_only_to_draw():
    code = "import sys, bestguess.plots, bestguess.report; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_risk_curves_say_what_is_infinite():
    table = {"estimator": ["a", "b", "a", "b"], "n": [3, 3, 2, 2], "risk": [1, 2, 4, np.inf]}
    ax = plots.risk_curves(table, x="n", ax=Figure().add_subplot())
    assert np.array(line(ax, "a")).tolist() == [[2, 3], [4, 1]]
    assert "infinite or undefined: b" in words(ax)


def test_risks_at_one_setting_are_sorted_bars():
    table = {"estimator": ["a", "b", "c"], "n": [2, 2, 2], "risk": [np.inf, 0.5, 0.25]}
    ax = plots.risk_curves(table, x="n", ax=Figure().add_subplot())
    assert names(ax) == ["c", "b", "a"]
    assert words(ax) == "0.25 0.5 infinite"
