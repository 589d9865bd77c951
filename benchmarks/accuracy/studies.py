"""The simulated populations, how each quantity is measured, and who else estimates it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from benchmarks.accuracy import peers
from bestguess import shrink


@dataclass(frozen=True)
class Study:
    """A table is two arrays: the measurements and their `designs` (errors, trials and so on).

    Regret is measured after `scale`. The true prior is tabulated in steps of `grid`, a map and
    its inverse. `targets` are the most regret allowed at each size, as a share of the best peer's.
    """

    verb: Callable
    populations: dict[str, Callable]
    designs: Callable
    noise: Callable
    peers: dict[str, Callable]
    targets: dict[int, float]
    scale: Callable = np.asarray
    grid: tuple[Callable, Callable] = (np.log, np.exp)


def _groups(centres, shares, noise):
    return lambda rng, n: rng.choice(centres, n, p=shares) * rng.lognormal(0, noise, n)


def _three(conjugate, clusters, outliers, most=np.inf):
    two, few = _groups(clusters, [0.65, 0.35], 0.15), _groups(outliers, [0.95, 0.05], 0.25)
    return {
        "conjugate": conjugate,
        "two clusters": two,
        "outliers": lambda rng, n: np.minimum(few(rng, n), most),
    }


def _either(share, first, second):
    return lambda rng, n: np.where(rng.random(n) < share, first(rng, n), second(rng, n))


def _normal(mean, sd):
    return lambda rng, n: rng.normal(mean, sd, n)


COUNT_TARGETS = {8: 1.0, 30: 0.85, 200: 0.5, 5000: 0.1}

STUDIES = {
    "proportions": Study(
        shrink.proportions,
        _three(lambda rng, n: rng.beta(3, 40, n), [0.03, 0.15], [0.04, 0.3], most=0.95),
        designs=lambda rng, n: rng.integers(10, 201, n),
        noise=lambda truth, trials: stats.binom(trials, truth),
        peers={"VGAM": peers.vgam},
        targets=COUNT_TARGETS,
    ),
    "rates": Study(
        shrink.rates,
        _three(lambda rng, n: rng.gamma(2, 1 / 2, n), [0.6, 3], [1, 8]),
        designs=lambda rng, n: rng.uniform(0.5, 8, n),
        noise=lambda truth, exposure: stats.poisson(truth * exposure),
        peers={"glm.nb": peers.glm_nb},
        targets=COUNT_TARGETS,
    ),
    "variances": Study(
        shrink.variances,
        _three(lambda rng, n: 6 / rng.chisquare(6, n), [0.5, 5], [1, 30]),
        designs=lambda rng, n: np.full(n, 4.0),
        noise=lambda truth, df: stats.gamma(df / 2, scale=2 * truth / df),
        peers={"limma": peers.limma},
        targets=COUNT_TARGETS,
        scale=np.log,
    ),
    "means": Study(
        shrink.means,
        {
            "uniform": lambda rng, n: rng.uniform(-3, 3, n),
            "Laplace": lambda rng, n: rng.laplace(0, 1, n),
            "lognormal": lambda rng, n: rng.lognormal(0, 0.9, n),
            "wide": _normal(0, 4),
            "one-sided": _either(0.8, _normal(0, 0), lambda rng, n: rng.gamma(3, 1, n)),
            "far slab": _either(0.6, _normal(0, 0), _normal(0, 20)),
            "few outliers": _either(0.97, _normal(0, 0.5), _normal(6, 0.3)),
            "unlike pair": _either(0.7, _normal(0, 0.3), _normal(3, 1.2)),
            "five clusters": lambda rng, n: rng.normal(4 * rng.integers(-2, 3, n), 0.4),
        },
        designs=lambda rng, n: rng.lognormal(0, 0.4, n),
        noise=stats.norm,
        peers={name: peers.family(name) for name in ("normal", "scale-mixture", "npmle")},
        targets={8: 1.0, 30: 0.85, 200: 0.7, 5000: 0.7},
        grid=(lambda x: x / 2, lambda x: 2 * x),
    ),
}
