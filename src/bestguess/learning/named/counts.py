"""The beta prior for proportions and the gamma prior for rates, by maximum likelihood.

Both likelihoods are sums of terms in one column each, so one pass of tallies holds all they need.
"""

import operator
from collections.abc import Callable

import numpy as np
from scipy import special

from bestguess.distributions.beta import Beta
from bestguess.distributions.gamma import Gamma
from bestguess.learning.fit import Fit, Options
from bestguess.learning.named.optimiser import Objective, maximise
from bestguess.learning.named.outcome import collapsed, column, single
from bestguess.learning.named.sketch import Sketch
from bestguess.learning.named.tally import Tally
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.models.measurements.binomial import BinomialMeasurement
from bestguess.models.measurements.poisson import PoissonMeasurement
from bestguess.numerics.arrays import Array, per_row, stack
from bestguess.numerics.special import stirling_remainder

Points = tuple[Array, Array]

_LEAST_STRENGTH = 1e-6
# A prior worth this many times the largest row is a point.
_OVERWHELMING = 1e7


def learn_beta(passes: Passes, options: Options) -> Fit:
    def columns(part: Observed) -> list[Points]:
        data = part.data
        assert isinstance(data, BinomialMeasurement)
        counts = (data.successes, data.failures, data.trials, np.abs(data.shift).max(keepdims=True))
        return [(values, part.weight) for values in counts]

    successes, failures, trials, shifts = _tallies(passes, columns)
    hits, misses = (np.dot(*points) for points in (successes, failures))
    if not (hits and misses):
        return collapsed(float(hits > 0), "beta")

    def prior(points: Array) -> Beta:
        return Beta(*(column(np.exp(points[1]) * special.expit(s * points[0])) for s in (1, -1)))

    def tallied(points: Array) -> Array:
        beta = prior(points)
        return (
            _rising(column(beta.a), successes)
            + _rising(column(beta.b), failures)
            - _rising(column(beta.a + beta.b), trials)
        )

    objective: Objective = tallied
    start = np.log(hits / misses)
    if shifts[0].size:
        # With covariates each row has a prior of its own, and the terms do not separate.
        sketch = Sketch.of(passes)
        objective, start = lambda points: sketch.log_likelihoods(prior(points)), sketch.median
    middle, strength = _best(objective, np.array([start, 0.0]), trials[0].max())
    mean = float(special.expit(middle))
    if strength == np.inf:
        return collapsed(mean, "beta")
    return single(
        prior(np.array([middle, np.log(strength)])),
        f"beta with mean {mean:.4g}, worth {strength:.4g} trials, fitted by maximum likelihood",
    )


def learn_gamma(passes: Passes, options: Options) -> Fit:
    def columns(part: Observed) -> list[Points]:
        data = part.data
        assert isinstance(data, PoissonMeasurement)
        by_event = part.weight * data.count
        return [(data.count, part.weight), (data.exposure, part.weight), (data.exposure, by_event)]

    counts, (exposures, rows), (eventful, events) = _tallies(passes, columns)
    if not events.size:
        return collapsed(0.0, "gamma")

    def log_likelihoods(points: Array) -> Array:
        shape, scale = np.exp(points[1]), column(np.exp(points[0] - points[1]))
        return (
            _rising(column(shape), counts)
            - shape * (np.log1p(scale * exposures) @ rows)
            - np.log1p(1 / (scale * eventful)) @ events
        )

    # The pooled rate is the best for a narrow prior, and the mean of the rates for a wide one.
    means = np.array([events.sum() / (exposures @ rows), (events / eventful).sum() / rows.sum()])
    middle, shape = _best(log_likelihoods, np.log(means), counts[0].max())
    if shape == np.inf:
        return collapsed(means[0], "gamma")
    mean = np.exp(middle)
    return single(
        Gamma(column(shape), column(mean / shape)),
        f"gamma with mean {mean:.4g}, worth {shape:.4g} events, fitted by maximum likelihood",
    )


def _tallies(passes: Passes, columns: Callable[[Observed], list[Points]]) -> list[Points]:
    def of_part(part: Observed) -> list[Tally]:
        return [
            Tally.of(values, np.array([per_row(weights, part.size).sum()]))
            if values.size == 1
            else Tally.of(values, weights)
            for values, weights in columns(part)
        ]

    tallies = passes.total(of_part, lambda one, other: list(map(operator.add, one, other)))
    assert tallies is not None
    return [tally.points() for tally in tallies]


def _rising(a: Array, tally: Points) -> Array:
    """Σ log Γ(a + k) − log Γ(a), less terms in k alone, which would swamp its last digits."""
    k, weights = tally
    terms = (a - 0.5) * np.log1p(k / a) + k * np.log1p(a / k) + stirling_remainder(a + k)
    return (terms - stirling_remainder(a)) @ weights


def _best(objective: Objective, middles: Array, largest: float) -> tuple[float, float]:
    """The prior's middle on the working scale, and its strength: infinite for a point."""
    bounds = np.log([_LEAST_STRENGTH, _OVERWHELMING * largest])
    strengths = np.arange(-2, np.log(largest) + 8, 1.5)
    best = maximise(
        objective,
        np.hstack([stack(middle, strengths) for middle in middles]),
        lower=np.array([-np.inf, bounds[0]]),
        upper=np.array([np.inf, bounds[1]]),
    )
    point = maximise(
        lambda points: objective(stack(points[0], bounds[1])),
        np.array([[best.point[0], middles[0]]]),
    )
    if best.beats(point.value):
        return best.point[0], np.exp(best.point[1])
    return point.point[0], np.inf
