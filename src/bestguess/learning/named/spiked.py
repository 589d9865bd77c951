"""Priors for means with a point mass at a centre: ashr's (Stephens 2017) and ebnm's.

Beside the point, ashr has a fixed ladder of components, and ebnm one whose width is fitted.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.point import Point
from bestguess.distributions.symmetric import Laplace, Normal, Uniform
from bestguess.learning.fit import Fit, Options
from bestguess.learning.named.optimiser import maximise
from bestguess.learning.named.outcome import collapsed, column, mixture
from bestguess.learning.named.sketch import Sketch
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.learning.weights import Solution, solve_weights
from bestguess.numerics.arrays import Array, stack

# ashr adds this many rows that are known to be null, which keeps its error rates cautious.
_NULL_ROWS = 9.0
# A point mass that holds more than the gap between these quantiles holds one of them.
_SHARES = np.linspace(0.02, 0.98, 17)
# A point mass on one precise row makes a peak of its own, so the centre has several.
_PRECISE_ROWS, _CLIMBS = 6, 3


@dataclass(frozen=True)
class Spiked:
    name: str
    shape: Callable[[Array, Array], Distribution]
    """Components from their centres and widths."""
    noun: str

    def learn_ladder(self, passes: Passes, options: Options) -> Fit:
        """ashr's fit: the weights of widths that rise in steps of √2."""
        origin, sketch = _sketch(passes, options)

        def solve(centre: float, widths: Array) -> Solution:
            densities = np.vstack(self._log_densities(sketch, centre, widths))
            return solve_weights(densities, sketch.weight, favour_first=_NULL_ROWS)

        def log_likelihoods(points: Array) -> Array:
            ladders = (_ladder(_extent(sketch.value - c, sketch.se)) for c in points[0])
            return np.array([fit.log_likelihood for fit in map(solve, points[0], ladders)])

        def extent(part: Observed) -> Array:
            value, se = part.data.working()
            return _extent(value - origin - centre, se)

        centre = 0.0
        if options.centre == "estimate":
            centres, unit = _centres(sketch)
            best = maximise(log_likelihoods, centres[None], units=lambda _: unit, climbs=_CLIMBS)
            centre = best.point[0]
        exact = passes.total(extent, lambda one, other: np.maximum(one, other))
        assert exact is not None
        solution = solve(centre, widths := _ladder(exact))
        used = int(np.count_nonzero(solution.weights[1:]))
        rest = f"{used} {self.noun} component{'s' * (used > 1)} about it, fitted as in ashr"
        return self._fit(origin + centre, widths, solution.weights, rest, solution.gap)

    def learn_slab(self, passes: Passes, options: Options) -> Fit:
        """ebnm's fit: one component beside the point, by maximum likelihood."""
        origin, sketch = _sketch(passes, options)
        last: Array | None = None

        def solutions(points: Array) -> list[Solution]:
            nonlocal last
            found = []
            for log_width, *moved in points.T:
                densities = self._log_densities(sketch, sum(moved), np.exp(log_width))
                found.append(solve_weights(np.vstack(densities), sketch.weight, start=last))
                last = found[-1].weights
            return found

        def log_likelihoods(points: Array) -> Array:
            return np.array([solution.log_likelihood for solution in solutions(points)])

        starts = np.log(sketch.widths(0.0))[None]
        bounds = np.array([[starts.min() - 5, -np.inf], [starts.max() + 5, np.inf]])
        best = maximise(log_likelihoods, starts, lower=bounds[0, :1], upper=bounds[1, :1])
        if options.centre == "estimate":
            centres, unit = _centres(sketch)
            # The best width differs from one centre to the next.
            log_widths = [best.point, *np.linspace(starts.min() + 2, starts.max() - 1, 4)]
            best = maximise(
                log_likelihoods,
                np.hstack([stack(log_width, centres) for log_width in log_widths]),
                units=lambda _: np.append(1.0, unit),
                lower=bounds[0],
                upper=bounds[1],
                climbs=_CLIMBS,
            )
        width, centre = np.exp(best.point[:1]), best.point[1:].sum()
        (point_alone,) = sketch.log_likelihoods(Point(column(centre)))
        if not best.beats(point_alone + sketch.quadrature_error):
            return collapsed(origin + centre, self.name, null=origin + centre)
        (solution,) = solutions(best.point[:, None])
        rest = f"a {self.noun} of scale {width[0]:.4g} about it, fitted by maximum likelihood"
        return self._fit(origin + centre, width, solution.weights, rest, None)

    def _log_densities(self, sketch: Sketch, centre: float, widths: Array) -> list[Array]:
        both = (Point(column(centre)), self.shape(column(centre), column(widths)))
        return [sketch.log_densities(components) for components in both]

    def _fit(
        self, centre: float, widths: Array, weights: Array, rest: str, gap: float | None
    ) -> Fit:
        if not weights[1:].any():
            return collapsed(centre, self.name, null=centre, gap=gap)
        return Fit(
            predictive=mixture(
                (weights[0], Point(column(centre))),
                (weights[1:], self.shape(column(centre), column(widths))),
            ),
            description=f"a point at {centre:.6g} with {weights[0]:.1%} of the weight, and {rest}",
            gap=gap,
            null=centre,
        )


def _sketch(passes: Passes, options: Options) -> tuple[float, Sketch]:
    """The given centre, or a first guess at it, and the rows as measured from there."""
    given = None if options.centre == "estimate" else options.centre
    sketch = Sketch.of(passes, given)
    origin = sketch.median if given is None else given
    return origin, sketch.about(origin)


def _centres(sketch: Sketch) -> tuple[Array, Array]:
    """Centres to try first, and the distance over which a point mass matters to a row."""
    precise = sketch.value[np.argsort(sketch.se, kind="stable")[:_PRECISE_ROWS]]
    spread = sketch.summary.quantiles(sketch.value, _SHARES)
    centres = np.unique([*spread, *precise, sketch.mean(0.0)])
    return centres, sketch.summary.quantiles(sketch.se, np.array([0.1]))


def _extent(distance: Array, se: Array) -> Array:
    """Minus the least error and the greatest excess of a square over its noise: two maxima."""
    return np.array([-se.min(), (distance * distance - se * se).max()])


def _ladder(extent: Array) -> Array:
    least = -extent[0] / 10
    most = 2 * np.sqrt(extent[1]) if extent[1] > 0 else 8 * least
    # The allowance keeps rounding from adding a step where the ratio is a power of √2.
    steps = max(np.ceil(2 * np.log2(most / least) - 1e-9), 0)
    return most * np.sqrt(2) ** np.arange(-steps, 1)


SCALE_MIXTURE = Spiked("scale-mixture", Normal, "normal")
UNIMODAL = Spiked("unimodal", Uniform, "uniform")
POINT_NORMAL = Spiked("point-normal", Normal, "normal")
POINT_LAPLACE = Spiked("point-laplace", Laplace, "Laplace")
