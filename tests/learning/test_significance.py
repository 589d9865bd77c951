import numpy as np
import pytest
from bestguess.learning.significance import ONLY_SIGNIFICANT, selection_warnings

from bestguess import priors, shrink
from bestguess.learning.observed import Observed
from bestguess.learning.passes import InMemory
from bestguess.models.measurements.normal import NormalMeasurement


def share_warned(make, tables=100):
    rng = np.random.default_rng(0)
    rows = (Observed(NormalMeasurement(make(rng), np.ones(1))) for _ in range(tables))
    return np.mean([bool(selection_warnings(InMemory(each))) for each in rows])


def significant(rng, size, *, sd=1.0, cut=1.96, one_sided=False):
    z = rng.normal(0, np.hypot(1, sd), 100 * size)
    return z[(z if one_sided else np.abs(z)) > cut][:size]


@pytest.mark.parametrize(
    ("size", "options"),
    [
        (25, {}),
        (25, {"one_sided": True}),
        (100, {"sd": 2}),
        (500, {"sd": 5}),
        (100, {"cut": 2.83}),
        (200, {"sd": 4, "cut": 5.45}),
    ],
)
def test_a_cut_is_found(size, options):
    assert share_warned(lambda rng: significant(rng, size, **options)) > 0.9


@pytest.mark.parametrize("size", [8, 30, 200, 5000])
@pytest.mark.parametrize(("centre", "sd"), [(0, 1), (3, 0), (4, 0), (5, 0), (6, 1), (11, 1.5)])
def test_values_that_are_simply_far_from_zero_raise_no_alarm(size, centre, sd):
    assert share_warned(lambda rng: rng.normal(centre, np.hypot(1, sd), size), 50) <= 0.02


def test_two_clusters_and_equal_values_raise_no_alarm():
    assert share_warned(lambda rng: rng.normal(rng.choice([-4, 4], 300))) <= 0.02
    assert share_warned(lambda rng: np.full(50, 2.1), 1) == 0


def test_the_warning_reaches_the_user_by_default():
    value = significant(np.random.default_rng(1), 200)
    result = shrink.means(value, se=1)
    assert ONLY_SIGNIFICANT in result.warnings
    assert result.sentences().count(ONLY_SIGNIFICANT) == 1
    assert ONLY_SIGNIFICANT in result.table()["note"][0]
    assert not result.check().fits
    # Selection does no harm under a prior that was not learned from the selected rows.
    assert not shrink.means(value, se=1, prior=priors.Normal(0, 1)).warnings
