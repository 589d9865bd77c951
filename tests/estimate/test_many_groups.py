"""Large tables are interpolated. Each row must still get the answer that it gets alone."""

import numpy as np
import pytest

from bestguess import estimate

SIZE = 6000


def case(name):
    rng = np.random.default_rng(0)
    n, seen = rng.integers(3, 12, SIZE), rng.normal(size=SIZE)
    counts = rng.integers(0, 300, (2, SIZE))
    counts[:, :3] = [[0, 10**9, 0], [10**9, 0, 1]]
    seen[:2] = 7, -1e-7
    return {
        "proportion": {"successes": counts[0], "trials": counts.sum(axis=0)},
        "rate": {"count": np.arange(SIZE) ** 2, "exposure": n},
        "correlation": {"sample_correlation": np.tanh(seen), "n": n},
        "effect_size": {"sample_mean": seen, "sample_sd": np.ones(SIZE), "n": np.full(SIZE, 4)},
    }[name]


@pytest.mark.parametrize("name", ["proportion", "rate", "correlation", "effect_size"])
def test_a_row_gets_the_answer_that_it_gets_in_a_small_table(name):
    verb, arguments = getattr(estimate, name), case(name)
    rows = np.r_[0:3, 3:SIZE:200]
    large = verb(**arguments).table()[rows]
    small = verb(**{key: values[rows] for key, values in arguments.items()}).table()
    for column in ("best_guess", "posterior_sd", "lower", "upper"):
        assert large[column].to_numpy() == pytest.approx(small[column].to_numpy(), rel=1e-6, abs=0)


def test_so_does_its_region():
    counts = np.arange(SIZE)
    large = np.array(estimate.rate(counts).interval(kind="intrinsic"))[:, :40]
    small = np.array(estimate.rate(counts[:40]).interval(kind="intrinsic"))
    assert large == pytest.approx(small, rel=1e-7)
