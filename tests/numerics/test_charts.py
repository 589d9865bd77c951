import numpy as np
import pytest

from bestguess.numerics.charts import charted


def interpolated(function, points, **options):
    """The answers, and the number of points at which the function was computed."""
    sizes = []

    def counted(*coordinates):
        sizes.append(coordinates[0].size)
        return function(*coordinates)

    return charted(counted, lambda rows: counted(*points[:, rows]), points, **options), sum(sizes)


@pytest.fixture
def points():
    return np.random.default_rng(0).uniform(-2, 2, (2, 30_000))


def test_a_smooth_function_with_a_corner_at_zero_needs_few_evaluations(points):
    def function(x, y):
        return np.stack([np.exp(5 * np.abs(x) + np.sin(y)), 2 + np.cos(x * y)])

    answers, cost = interpolated(function, points, logarithmic=True)
    assert np.allclose(answers, function(*points), rtol=2e-8, atol=0)
    assert cost < 3000


@pytest.mark.parametrize(
    "function",
    [lambda x, y: np.sign(x + y - 0.3) + x, lambda x, y: np.where(y > 1, np.inf, x)],
    ids=["jump", "infinite"],
)
def test_an_awkward_function_is_still_right_at_a_bounded_cost(function, points):
    answers, cost = interpolated(function, points, logarithmic=False)
    assert np.allclose(answers, function(*points), rtol=1e-8, atol=0)
    assert cost <= 2 * points.shape[1]
