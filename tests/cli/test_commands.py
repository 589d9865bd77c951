import importlib
import inspect
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from bestguess import Result, estimate, shrink
from bestguess.cli import main
from bestguess.cli.commands import QUANTITIES, function_of
from bestguess.cli.options import DATA, OPTIONS
from bestguess.tables import wanted

COMMANDS = [(verb, quantity) for verb in QUANTITIES for quantity in QUANTITIES[verb]]
ONLY_IN_PYTHON = {"self", "data", "rows", "polars", "simulations", "rng"}
SCORE = "shrink means 125 --se 10 --prior 'normal(110, 15)'"


@pytest.fixture
def frame(bestguess):
    rng = np.random.default_rng(3)
    frame = pl.DataFrame(
        {
            "lot": np.repeat(list("ABCDEF"), 4),
            "site": np.tile(["north", "south"], 12),
            "a": rng.gamma(9, size=24),
            "b": rng.gamma(9, size=24),
            "se": rng.uniform(0.5, 2, 24),
            "hits": rng.integers(0, 20, 24),
            "tries": rng.integers(20, 90, 24),
        }
    )
    frame.write_csv("in.csv")
    return frame


@pytest.mark.parametrize(("verb", "quantity"), COMMANDS)
def test_every_keyword_is_an_option(capsys, verb, quantity):
    functions = function_of(verb, quantity), Result.table
    keywords = {name for function in functions for name in inspect.signature(function).parameters}
    assert keywords - ONLY_IN_PYTHON <= OPTIONS.keys()
    with pytest.raises(SystemExit, match="0"):
        main([verb, quantity, "--help"])
    assert "--output FILE" in capsys.readouterr().out


def test_every_quantity_is_a_command():
    for verb, quantities in QUANTITIES.items():
        module = importlib.import_module(f"bestguess.{verb}")
        functions = {name for name in module.__all__ if inspect.isfunction(getattr(module, name))}
        assert functions - {"model"} == {name.replace("-", "_") for name in quantities}


def test_every_data_option_can_name_a_column():
    assert DATA.keys() == {*wanted.NUMBERS, *wanted.KEYS, *wanted.OTHERS}


@pytest.mark.parametrize(
    ("command", "column", "expected"),
    [
        ("estimate sd 10.1 10.3", "best_guess", 0.2232),
        ("estimate sd -1e1 −10.2", "upper", 4.513),
        ("estimate sd 10.1, NA, 10.3", "best_guess", 0.2232),
        ("estimate sd 10,1 10,3 --decimal comma", "best_guess", 0.2232),
        ("estimate mean --level 50% -1 -3", "upper", -1),
        ("estimate difference --sample-mean 5 -2 --sample-sd 3 1 --n 5 20", "best_guess", 7),
        (SCORE, "best_guess", 120.3846),
        (f"{SCORE} --threshold 130", "prob_above", 0.1239),
        ("shrink means 125 125 --by a a --se 10 --prior 'normal(110, 15)'", "best_guess", 122.2727),
        ("shrink means -.5 --se=1 --prior flat --threshold -5e-1", "prob_above", 0.5),
        ("compare means --prior 'normal(110, 15)' --se 10 --true 140", "risk", 133.136),
        ("compare variance --n 2..2 --estimators unbiased intrinsic", "risk", 0.4864),
    ],
)
def test_typed_numbers(bestguess, command, column, expected):
    assert bestguess(command).table[column][-1] == pytest.approx(expected, rel=3e-4)


@pytest.mark.parametrize(
    ("command", "function", "keywords", "answers"),
    [
        (
            "estimate sd --value a b --by site lot in.csv",
            estimate.sd,
            {"values": ["a", "b"], "by": ["site", "lot"]},
            {},
        ),
        (
            "estimate difference in.csv --x a --y b --by lot --equal-sd --null 0",
            estimate.difference,
            {"x": "a", "y": "b", "by": "lot", "equal_sd": True},
            {"null": 0},
        ),
        (
            "estimate mean-and-sd in.csv --value a --null 9 3",
            estimate.mean_and_sd,
            {"values": "a"},
            {"null": (9, 3)},
        ),
        (
            "estimate proportion in.csv --successes HITS --trials 100 --interval shortest",
            estimate.proportion,
            {"successes": "hits", "trials": 100},
            {"kind": "shortest"},
        ),
        (
            "estimate rate-ratio in.csv --counts hits tries --exposures se 2",
            estimate.rate_ratio,
            {"counts": ["hits", "tries"], "exposures": ["se", 2]},
            {},
        ),
        (
            "shrink means in.csv --value a --se se --prior point-normal --centre estimate "
            "--loss 'quantile(0.9)' --threshold 9 --cost-wrong 3 --top 2 --ranks --error-rates",
            shrink.means,
            {"values": "a", "se": "se", "prior": "point-normal", "centre": "estimate"},
            {
                "loss": "quantile(0.9)",
                "threshold": 9,
                "cost_wrong": 3,
                "top": 2,
                "ranks": True,
                "error_rates": True,
            },
        ),
        (
            "shrink means in.csv --value a --se 1 --prior normal --covariates b site",
            shrink.means,
            {"values": "a", "se": 1, "prior": "normal", "covariates": ["b", "site"]},
            {},
        ),
        (
            "shrink rates in.csv --count hits --exposure se --prior gamma --within site",
            shrink.rates,
            {"count": "hits", "exposure": "se", "prior": "gamma", "within": "site"},
            {},
        ),
        (
            "shrink variances in.csv --value a --df 3 --prior inverse-gamma --loss entropy",
            shrink.variances,
            {"variances": "a", "df": 3, "prior": "inverse-gamma"},
            {"loss": "entropy"},
        ),
    ],
)
def test_the_command_mirrors_python(bestguess, frame, command, function, keywords, answers):
    expected = function(data=frame, **keywords).table(**answers)
    expected = expected.with_columns(pl.col("posterior_sd").replace(np.inf, None)).drop("note")
    assert_frame_equal(bestguess(command).table.drop("note"), expected, check_dtypes=False)


def test_files_are_written_together_and_a_saved_prior_is_used_again(bestguess, frame):
    start = "shrink means in.csv --value a --se se"
    outputs = "-o out.parquet --save-prior prior.json --report report.html --plot plot.svg"
    run = bestguess(f"{start} --prior normal {outputs} --plot-kind unit --unit 'row 2'")
    assert (run.code, run.output) == (0, ""), run.messages
    assert "--save-prior prior.json" in Path("report.html").read_text("utf-8")
    assert "<svg" in Path("plot.svg").read_text("utf-8")
    again = bestguess(f"{start} --prior prior.json").table
    np.testing.assert_allclose(again["best_guess"], pl.read_parquet("out.parquet")["best_guess"])


def test_parts_give_the_answers_of_one_file(bestguess, frame):
    Path("parts").mkdir()
    frame[:10].write_csv("parts/1.csv")
    frame[10:].write_csv("parts/2.csv")
    options = "--value a --se se --prior normal"
    whole = bestguess(f"shrink means in.csv {options}").table["best_guess"]
    for source in ("parts", "'parts/*.csv'", "parts/1.csv parts/2.csv"):
        parts = bestguess(f"shrink means {source} {options}").table["best_guess"]
        np.testing.assert_allclose(parts, whole, atol=1e-6)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("shrnk means", "Did you mean 'shrink'"),
        ("shrink mean", "Did you mean 'means'"),
        ("shrink means absent.csv --value a --se se", "no file absent.csv"),
        ("shrink means in.csv --value a --se see", "Did you mean 'se'"),
        ("shrink means in.csv --value lot --se se", "Column 'lot', row 2 of in.csv, is 'A'"),
        ("shrink means in.csv --value a --se -1", "--se is -1. A standard error cannot"),
        ("shrink means in.csv --se se", "with --value. The columns are 'lot'"),
        ("estimate sd in.csv --by lot", "with --value"),
        ("shrink means in.csv --value a", "Give --se"),
        ("shrink means in.csv --value a --se se --levle 1", "Did you mean --level?"),
        ("shrink means in.csv --value a --se se --fdr 0.1", "--fdr needs a --threshold"),
        ("shrink means in.csv --value a --se se --loss squard", "Did you mean 'squared'"),
        ("shrink means in.csv --value a --se se --prior 'normal(1)'", "normal(mean, sd)"),
        ("shrink means in.csv --value a --se se --report link.csv", "never replaced"),
        ("shrink means in.csv --value a --se se --report out.csv", "both name out.csv"),
        ("shrink means in.csv --value a --se se --plot absent/a.png", "folder does not exist"),
        ("shrink means in.csv --value a --se se --plot a.png --plot-kind pie", "'pie'"),
        ("estimate sd 10,1 10,3", "--decimal comma"),
        ("estimate sd 1 2 three", "'three' is not a number"),
        ("estimate sd 7.2 7.2", "equal"),
        ("estimate proportion --successes 3", "--trials is needed"),
        ("compare means 125 --se 1 --prior flat", "belongs to no option"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(bestguess, frame, command, message):
    Path("link.csv").symlink_to("in.csv")
    run = bestguess(f"{command} -o out.csv")
    assert (run.code, run.output, run.messages.count("\n")) == (2, "", 1)
    assert message in run.messages
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "link.csv"]


def test_a_terminal_gets_rounded_harmless_text(bestguess, monkeypatch):
    Path("in.csv").write_text("lot,x\na\x1b[2J,10.1\na\x1b[2J,10.3\n")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = bestguess("estimate sd in.csv --value x --by lot").output
    assert all(text in shown for text in (r"a\x1b[2J", "0.2232", "0.0631", "4.513", "sample"))
    assert "\x1b" not in shown
    assert "\x1b" not in bestguess("estimate sd in.csv --value lot").messages


WORDS = st.sampled_from(["normal(", "student(", "mixture(", "discrete(", "1e999", *"()[],-02"])


@settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(text=st.text(max_size=20) | st.lists(WORDS).map("".join), saved=st.booleans())
def test_any_prior_gives_an_answer_or_a_message(bestguess, text, saved):
    Path("prior.json").write_text(text, "utf-8")
    code = main(["shrink", "means", "1", "--se=1", f"--prior={'prior.json' if saved else text}"])
    assert code in (0, 2)
