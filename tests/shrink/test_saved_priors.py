"""New rows under a prior that was saved to a file."""

import numpy as np
import pytest

from bestguess import priors, shrink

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
