import numpy as np
import pytest
from scipy import special

from bestguess import InputError, shrink
from bestguess.learning import passes


@pytest.fixture
def variances():
    rng = np.random.default_rng(0)
    return 6 / rng.chisquare(6, 500) * rng.chisquare(2, 500) / 2


def moderated(*data, **options):
    return shrink.variances(*data, prior="inverse-gamma", **options).point("entropy")


def test_the_prior_has_the_moments_of_the_floored_logs(variances):
    variances[:3] = 0
    prior = shrink.variances(variances, 2, prior="inverse-gamma").prior
    logs = np.log(np.maximum(variances, 1e-5 * np.median(variances)))
    mean = np.log(prior.scale) - special.digamma(prior.shape) + special.digamma(1)
    assert logs.mean() == pytest.approx(mean, rel=1e-10)
    assert logs.var(ddof=1) == pytest.approx(special.polygamma(1, [1, prior.shape]).sum())


def test_weights_count_as_copies_in_any_parts_and_unit(variances, monkeypatch):
    variances[0], weights = 0, 1 + np.arange(500) % 3
    copied = moderated(np.repeat(variances, weights), 2)
    monkeypatch.setattr(passes, "_PART", 70)
    weighted = moderated(variances * 1e12, 2, weights=weights) / 1e12
    assert np.repeat(weighted, weights) == pytest.approx(copied, rel=1e-9)


def test_variances_that_agree_are_pooled_and_reported():
    result = shrink.variances([0.9, 1, 1.1, 1.2], 2, prior="inverse-gamma")
    assert result.point("entropy") == pytest.approx(1.05)
    assert "collapsed to a point" in " ".join(result.sentences())


def test_nothing_is_learned_from_zeros_alone():
    with pytest.raises(InputError, match="Every variance is 0"):
        moderated([0, 0, 0], 2)
