"""New rows under a prior that was saved to a file."""

import pickle

import numpy as np
import pytest

from bestguess import InputError, priors, shrink

NEAR_ONE = np.linspace(0.6, 1.4, 20)


@pytest.mark.parametrize(
    ("verb", "table", "far"),
    [
        (shrink.means, (NEAR_ONE, 0.2), ([-1e3, 50, 1e6], 0.2)),
        (shrink.proportions, (np.arange(5, 25), 200), ([1800, 100], [2000, 1e7])),
        (shrink.rates, (np.arange(5, 25), 10), ([1000, 1e6, 100], [10, 10, 1e7])),
        (shrink.variances, (NEAR_ONE, 6), ([1e3, 1e8], 30)),
    ],
)
def test_a_row_far_outside_the_table_stays_near_its_own_value(verb, table, far, tmp_path):
    verb(*table).prior.save(tmp_path / "prior.json")
    result = verb(*far, prior=tmp_path / "prior.json")
    lower, upper = result.interval()
    assert ((lower < result.raw) & (result.raw < upper)).all()
    assert result.point() == pytest.approx(result.raw, rel=0.15)


@pytest.mark.parametrize("name", ["prior.json", "inverse.json"])
@pytest.mark.parametrize("family", ["auto", "inverse-gamma"])
def test_a_file_scores_a_variance_of_zero_as_its_prior_does(family, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prior = shrink.variances(NEAR_ONE**6, df=6, prior=family).prior
    prior.save(name)
    direct, loaded, named = (
        shrink.variances(0, df=6, prior=given).point() for given in (prior, priors.load(name), name)
    )
    assert direct == loaded == named


def test_the_spelling_of_a_family_does_not_change_a_variance_of_zero():
    plain, capitals = (
        shrink.variances([0, *NEAR_ONE], df=6, prior=name).point()
        for name in ("inverse-gamma", "Inverse Gamma")
    )
    assert capitals == pytest.approx(plain)


SITES = list("ab" * 10)


@pytest.mark.parametrize(
    "keywords",
    [{}, {"prior": "normal"}, {"df": 5}, {"within": SITES}, {"covariates": np.arange(20.0)}],
    ids=list,
)
@pytest.mark.parametrize("ratio", [False, True])
def test_a_prior_is_refused_on_the_other_side_of_ratio(ratio, keywords, tmp_path):
    prior = shrink.means(NEAR_ONE, se=0.1, ratio=ratio, **keywords).prior
    prior.save(tmp_path / "prior.json")
    for given in (prior, tmp_path / "prior.json", pickle.loads(pickle.dumps(prior))):
        again = keywords | {"prior": given}
        same = shrink.means(NEAR_ONE, se=0.1, ratio=ratio, **again)
        assert same.point() == pytest.approx(NEAR_ONE, rel=0.4)
        with pytest.raises(InputError, match="`ratio=True`"):
            shrink.means(NEAR_ONE, se=0.1, ratio=not ratio, **again)


def test_a_groups_own_prior_and_a_mixture_remember_the_scale():
    prior = shrink.means(NEAR_ONE, se=0.1, ratio=True, within=SITES, prior="normal").prior["a"]
    assert type(prior) is priors.Normal
    for given in (prior, priors.Mixture([prior, priors.Normal(0, 1)], [1, 1])):
        with pytest.raises(InputError, match="logs of ratios"):
            shrink.means(0.5, se=0.3, prior=given)


def test_a_written_prior_with_ratio_is_of_the_log_and_is_saved_as_such():
    result = shrink.means(4, se=1, ratio=True, prior=priors.Normal(0, 1))
    assert result.point("absolute") == pytest.approx(2)
    with pytest.raises(InputError, match="logs of ratios"):
        shrink.means(4, se=1, prior=result.prior)


def test_a_trend_serves_only_its_own_quantity_and_a_plain_prior_any():
    counts, dose = np.arange(5, 45, 2), np.arange(20.0)
    trend = shrink.proportions(counts, 200, covariates=dose).prior
    for verb in (shrink.rates, shrink.means, shrink.variances):
        with pytest.raises(InputError, match=r"`shrink\.proportions`"):
            verb(counts, 200, covariates=dose, prior=trend)
    plain = shrink.proportions(counts, 200, prior="beta").prior
    assert shrink.means(0.5, se=1e3, prior=plain).point() == pytest.approx(
        plain.a / (plain.a + plain.b), rel=1e-4
    )


def test_a_pooled_sd_of_readings_is_not_taken_for_a_standard_error():
    readings = np.random.default_rng(0).normal(NEAR_ONE[:, None], 0.5, (20, 25))
    pooled = shrink.means(readings).prior
    whole, bare = (shrink.means(1.3, se=0.1, df=24, prior=p) for p in (pooled, pooled.prior))
    assert whole.interval() == bare.interval()
    whole, bare = (shrink.means([[1.3, 1.31]], prior=p) for p in (pooled, pooled.prior))
    assert whole.posterior.std() > 3 * bare.posterior.std()


@pytest.mark.parametrize(
    "context", [{"within": SITES}, {"covariates": np.arange(20.0) % 3}], ids=list
)
def test_a_conditional_inverse_gamma_still_counts_a_variance_of_zero_as_data(context):
    variances = np.append(0, np.geomspace(0.1, 10, 19))
    learned = shrink.variances(variances, df=6, prior="inverse-gamma", **context)
    reused = shrink.variances(variances, df=6, prior=learned.prior, **context)
    assert reused.point("entropy") == pytest.approx(learned.point("entropy"))
