import contextlib
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from bestguess import InputError, losses, priors, shrink

EVERY = [
    priors.Normal(110, 15),
    priors.Student(3, 0, 2),
    priors.Laplace(-1, 0.5),
    priors.Uniform(0, 1),
    priors.Beta(2, 5),
    priors.Gamma(2, 0.5),
    priors.InverseGamma(3, 2),
    priors.Discrete([0.05, 0.99], [0.999, 0.001]),
    priors.Mixture([priors.Normal(0, 0), priors.Laplace(0, 2)], [0.9, 0.1]),
    priors.Flat(),
]

# Written by the first release, and never to be edited: later ones must still open it.
VERSION_1 = """{"format":"bestguess prior","version":1,"prior":{"family":"pooled","prior":
{"family":"grouped","priors":{"a":{"family":"trending","residual":{"family":"mixture","priors":
[{"family":"normal","mean":0.0,"sd":2.0}],"weights":[1.0]},"terms":[{"name":"dose",
"coefficients":[3.0],"centre":1.0,"scale":2.0},{"name":"site","coefficients":[1.0,-1.0],
"levels":["x","y"]}],"intercept":10.0,"se_slope":0.0,"se_power":0.0,"typical_se":1.0,
"se_range":[1.0,1.0]}}},"variance":4.0,"df":9.0}}"""


@pytest.mark.parametrize("prior", EVERY, ids=str)
def test_a_prior_survives_being_written_and_saved(prior, tmp_path):
    assert priors.parse(str(prior)) == prior
    prior.save(tmp_path / "prior.json")
    assert (
        priors.load(tmp_path / "prior.json") == priors.parse(str(tmp_path / "prior.json")) == prior
    )


def test_a_file_of_the_first_version_opens(tmp_path):
    (tmp_path / "old.json").write_text(VERSION_1)
    row = {"x": [12.0], "dose": [5.0], "site": ["y"], "group": ["a"]}
    result = shrink.means(
        "x",
        se=2,
        data=row,
        covariates=["dose", "site"],
        within="group",
        prior=priors.load(tmp_path / "old.json"),
    )
    assert result.point() == pytest.approx([(12 + (10 + 3 * (5 - 1) / 2 - 1)) / 2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VERSION_1[:100], "damaged"),
        (VERSION_1.replace('"version":1', '"version":3'), "newer bestguess"),
        (VERSION_1.replace('"sd":2.0', '"sd":-2.0'), "sd must be positive"),
        (VERSION_1.replace("[1.0,-1.0]", "[1.0]"), "site"),
        ("a,b\n1,2", "not a saved prior"),
        ("[" * 100_000, "damaged"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named_so(text, message, tmp_path):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(InputError, match=message):
        priors.load(tmp_path / "bad.json")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("normal(110)", r"normal\(mean, sd\)"),
        ("normal(110; 15)", "cannot be read"),
        ("nromal(0, 1)", "Did you mean 'normal'"),
        ("beta(0, 1)", "must be positive"),
        ("uniform(2, 1)", "lower end below"),
        ("discrete([1, 2], [1])", "a weight for each"),
        ("print('hello')", "no prior 'print'"),
        ("missing.json", "cannot be opened"),
    ],
)
def test_a_miswritten_prior_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        priors.parse(text)


WORDS = [
    "normal",
    "mixture",
    "discrete",
    "flat",
    "(",
    ")",
    "[",
    "]",
    ",",
    "1",
    "-2.5",
    "1e999",
    "'a'",
    "=",
    "sd",
    "*",
    "None",
    "\0",
    "{}",
    "1j",
]


@settings(max_examples=400)
@given(st.text() | st.lists(st.sampled_from(WORDS)).map("".join))
def test_any_text_is_a_prior_or_an_input_error(text):
    with contextlib.suppress(InputError):
        assert isinstance(priors.parse(text), priors.Prior | str)
    with contextlib.suppress(InputError):
        assert isinstance(losses.parse(text), losses.Loss)


@settings(max_examples=200)
@given(place=st.integers(0, len(VERSION_1)), cut=st.integers(0, 9), junk=st.binary(max_size=5))
def test_any_damage_gives_a_prior_or_an_input_error(place, cut, junk, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_bytes(VERSION_1.encode()[:place] + junk + VERSION_1.encode()[place + cut :])
    with contextlib.suppress(InputError):
        assert isinstance(priors.load(path), priors.Prior)


def test_a_learned_prior_is_small_and_scores_new_rows_alike_once_loaded(tmp_path):
    rng = np.random.default_rng(0)
    table = {"dose": rng.normal(size=3000), "site": rng.choice(["x", "y"], 3000).tolist()}
    table["x"] = table["dose"] + rng.standard_t(3, 3000) + rng.normal(size=3000)
    options = {"se": 1, "covariates": "dose", "within": "site"}
    prior = shrink.means("x", data=table, **options).prior
    prior.save(tmp_path / "prior.json")
    saved = (tmp_path / "prior.json").read_text()
    assert json.loads(saved)["version"] == 2
    assert len(saved) < 60_000
    assert not any(repr(value) in saved for value in table["x"].tolist())
    new = {"x": [0.5, 9, 1], "dose": [1, 0, 0], "site": ["y", "x", "new"]}
    kept, loaded = (
        shrink.means("x", data=new, prior=each, **options).table()
        for each in (prior, priors.load(tmp_path / "prior.json"))
    )
    assert kept.equals(loaded)
    assert (kept["best_guess"][2], "nothing on this group" in kept["note"][2]) == (1, True)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (stats.norm(1, 2), priors.Normal(1, 2)),
        (stats.Normal(mu=1, sigma=2), priors.Normal(1, 2)),
        (stats.bernoulli(0.3), priors.Discrete([0, 1], [0.7, 0.3])),
        (stats.rv_discrete(values=([0.5, 2], [0.1, 0.9])), priors.Discrete([0.5, 2], [0.1, 0.9])),
    ],
)
def test_a_scipy_distribution_serves_as_a_prior(theirs, ours):
    one, other = (shrink.means([0.4, 30], se=1, prior=prior) for prior in (theirs, ours))
    assert one.point() == pytest.approx(other.point())
    assert np.array(one.interval()) == pytest.approx(np.array(other.interval()))


def test_a_prior_outside_the_quantitys_range_is_refused():
    for prior in (priors.Normal(110, 15), priors.Discrete([0.5, 2], [9, 1])):
        with pytest.raises(InputError, match="lies from 0 to 1"):
            shrink.proportions(1, 2, prior=prior)


def test_a_damaged_file_is_quoted_without_the_marks_of_a_keyword(tmp_path):
    (tmp_path / "bad.json").write_text(VERSION_1.replace('"mean":0.0', '"mean":null'))
    with pytest.raises(InputError, match="got 'null'"):
        priors.load(tmp_path / "bad.json")
