"""The normal and Student priors for means, by maximum likelihood."""

from functools import partial

import numpy as np

from bestguess.distributions.point import DegenerateNormal, Point
from bestguess.distributions.symmetric import Normal, Student
from bestguess.learning.fit import Fit, Options
from bestguess.learning.named.optimiser import Best, Objective, maximise
from bestguess.learning.named.outcome import collapsed, column, single
from bestguess.learning.named.sketch import Sketch
from bestguess.learning.passes import Passes
from bestguess.numerics.arrays import Array, stack
from bestguess.numerics.special import log_gamma_peak

_LEAST_DF, _FIRST_DF, _MOST_DF = 0.1, 4.0, 1e5
# The log of the share of a Student density that its normal terms may leave out.
_NEGLECTED = 24.0


def learn_normal(passes: Passes, options: Options) -> Fit:
    origin, sketch = _sketch(passes)
    best = _best_normal(sketch)
    if (point := _better_point(sketch, best)) is not None:
        return collapsed(origin + point, "normal", kind=DegenerateNormal)
    mean, sd = origin + best.point[0], np.exp(best.point[1])
    return single(
        Normal(column(mean), column(sd)),
        f"normal with mean {mean:.6g} and SD {sd:.4g}, fitted by maximum likelihood",
        resolution=_resolution(sketch, sd),
    )


def learn_student(passes: Passes, options: Options) -> Fit:
    origin, sketch = _sketch(passes)
    starts = stack(0.0, np.log(sketch.widths(0.0)), np.log(_FIRST_DF))
    log_likelihoods = partial(_student_log_likelihoods, sketch)
    best = _climb(sketch, log_likelihoods, starts)
    # Heavy tails can be a peak of their own, lower than the normal limit.
    normal = _best_normal(sketch)
    if normal.beats(best.value) and _better_point(sketch, normal) is None:
        best = _climb(sketch, log_likelihoods, stack(*normal.point, np.log(_MOST_DF)))
    if (point := _better_point(sketch, best)) is not None:
        return collapsed(origin + point, "student")
    centre, (scale, df) = origin + best.point[0], np.exp(best.point[1:])
    tails = "tails as light as a normal's" if df > 1e3 else f"{df:.3g} degrees of freedom"
    return single(
        Student(column(centre), column(scale), column(df)),
        f"Student's t with centre {centre:.6g}, scale {scale:.4g} and {tails}, "
        "fitted by maximum likelihood",
        resolution=_resolution(sketch, scale),
    )


def _sketch(passes: Passes) -> tuple[float, Sketch]:
    sketch = Sketch.of(passes)
    return sketch.median, sketch.about(sketch.median)


def _best_normal(sketch: Sketch) -> Best:
    def log_likelihoods(points: Array) -> Array:
        return sketch.log_likelihoods(Normal(column(points[0]), column(np.exp(points[1]))))

    widths = sketch.widths(0.0)
    means = np.array([sketch.mean(width) for width in widths])
    # The median serves where the errors are Student's and some value is wild.
    starts = np.hstack([stack(centres, np.log(widths)) for centres in (means, 0.0)])
    return _climb(sketch, log_likelihoods, starts)


def _climb(sketch: Sketch, objective: Objective, starts: Array) -> Best:
    """The parameters are the centre, the log of the scale and perhaps that of the df."""
    size, least = len(starts), sketch.se.min()
    return maximise(
        objective,
        starts,
        units=lambda point: np.array([np.hypot(np.exp(point[1]), least), 1, 1])[:size],
        lower=np.array([-np.inf, np.log(least) - 12, np.log(_LEAST_DF)])[:size],
        upper=np.array([np.inf, starts[1].max() + 2, np.log(_MOST_DF)])[:size],
    )


def _better_point(sketch: Sketch, best: Best) -> float | None:
    """The single point that fits as well as `best`, if there is one."""
    point = maximise(
        lambda points: sketch.log_likelihoods(Point(column(points[0]))),
        np.array([[best.point[0], sketch.mean(0.0)]]),
        units=lambda _: sketch.se.min(keepdims=True),
    )
    return None if best.beats(point.value + sketch.quadrature_error) else float(point.point[0])


def _resolution(sketch: Sketch, scale: float) -> float:
    return sketch.resolution if scale < sketch.resolution else 0.0


def _student_log_likelihoods(sketch: Sketch, points: Array) -> Array:
    """A Student prior is a mixture of normals, summed by the trapezoid rule in the log variance.

    All points share the nodes, so the rows' densities are computed once for each centre.
    """
    centres, log_variance, half = points[0], 2 * points[1], np.exp(points[2]) / 2
    reach = np.sqrt(2 * _NEGLECTED / half)
    lowest = (log_variance - np.log1p(reach + _NEGLECTED / half)).min()
    # A distant row is reached by a large variance.
    distance = np.abs(sketch.value).max() + np.abs(centres)
    farthest = np.logaddexp(log_variance, 2 * np.log(distance) - np.log(2 * half))
    highest = (farthest + reach + _NEGLECTED / (half + 0.5)).max()
    step = 0.8 / np.sqrt(half.max() + 3.5)
    nodes = np.arange(lowest, highest + step, max(step, (highest - lowest) / 1000))

    log_precision = log_variance[:, None] - nodes
    height = log_gamma_peak(half)
    weights = np.exp(half[:, None] * (log_precision - np.expm1(log_precision)) + height[:, None])
    weights *= nodes[1] - nodes[0]
    totals = np.empty(centres.size)
    for centre in np.unique(centres):
        densities = sketch.log_densities(Normal(column(centre), column(np.exp(nodes / 2))))
        densities -= (top := densities.max(axis=0))
        own = centres == centre
        mixed = weights[own] @ np.exp(np.maximum(densities, -600.0, out=densities), out=densities)
        totals[own] = (np.log(mixed) + top) @ sketch.weight
    return totals
