"""Measurements against their precision, within the limits that noise alone would keep to."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from bestguess.errors import InputError
from bestguess.models.likelihood import Likelihood
from bestguess.models.measurements.binomial import BinomialMeasurement
from bestguess.models.measurements.normal import NormalMeasurement
from bestguess.models.measurements.poisson import PoissonMeasurement
from bestguess.models.measurements.student import StudentMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.numerics.arrays import Array, floats, per_row, take
from bestguess.plots import style
from bestguess.plots.axis import Scale
from bestguess.plots.canvas import Picture
from bestguess.plots.subject import NAMED_ROWS, Subject
from bestguess.tables.text import counted, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# More best guesses would bury the measurements, which the funnel is about.
_MOST_GUESSES = 100


def funnel(subject: Subject) -> Picture:
    rows, scope = subject.dots
    observed = take(subject.shrinkage("funnel").rows, rows)
    usable = np.flatnonzero(observed.data.usable())
    rows, observed = rows[usable], take(observed, usable)
    data = observed.data
    label, sizes = _precision(data)
    sizes = per_row(sizes, rows.size)
    if not rows.size or sizes.max() < 1.001 * sizes.min():
        raise InputError(
            "A funnel needs rows that differ in precision, and these do not. "
            "Draw 'shrinkage' or 'prior'."
        )
    raw, guess, scale = subject.raw(rows), subject.guesses[rows], subject.scale
    up = Scale(log=sizes.max() > 12 * sizes.min(), lower=0.0).span(sizes, margin=0.08).possible()
    levels = np.maximum(up.grid(80), sizes.min() / 100)
    centre = _centre(subject, data, observed.weights)
    tails = np.array([[1 - subject.level], [1 + subject.level]]) / 2
    limits = subject.shown(noise_limits(data, centre, levels, tails))
    source = "Pooled" if subject.centre is None else "Population's"
    middle = subject.shown(np.array([centre]))
    # With few rows there is room for the whole funnel.
    reach = limits if rows.size <= NAMED_ROWS and not up.scale.log else limits[:, levels.size // 2]
    across = scale.span(scale.bulk(raw, 3), scale.bulk(guess, 3), reach, subject.landmarks)

    def draw(ax: "Axes") -> None:
        across.apply(ax, "x", subject.quantity_name)
        up.apply(
            ax, "y", label + (" of the log" if subject.result.quantity.name == "true ratio" else "")
        )
        if isinstance(data, NormalMeasurement):
            ax.invert_yaxis()
        band = np.clip(limits, across.low, across.high)
        noise = f"Noise alone ({percent(subject.level)})"
        ax.fill_betweenx(levels, *band, label=noise, **style.BAND)
        ax.plot(limits.T, levels, color=style.ORANGE, lw=0.9, zorder=5)
        ax.axvline(middle.item(), label=f"{source} centre", **style.POPULATION)
        if rows.size <= NAMED_ROWS:
            ax.hlines(sizes, raw, guess, color=style.PALE, lw=1)
        dots = style.dots(rows.size)
        # Small rings would vanish.
        solid = {"mew": 0, "mfc": style.GREY, "marker": "s"} if rows.size > 500 else {}
        ax.plot(raw, sizes, label="Measured", **{**style.RAW, **dots, **solid})
        if rows.size <= _MOST_GUESSES:
            ax.plot(guess, sizes, label="Best guess", **{**style.GUESS, **dots})
        subject.mark_threshold(ax)

    if hidden := across.outside(raw).sum():
        scope += f" Off the picture: {counted(hidden, 'row')}."
    reading = (
        "Precise rows are at the top. If all true values were the same, "
        f"{percent(subject.level)} of the measurements would fall in the shaded funnel. Those "
        "outside it point to real differences."
    )
    return Picture("Measurements by their precision", draw, scope.strip(), reading)


def _precision(data: Likelihood) -> tuple[str, Array]:
    if isinstance(data, NormalMeasurement):
        return "Standard error", data.se
    if isinstance(data, VarianceMeasurement):
        return "Degrees of freedom", data.df
    return "Trials" if isinstance(data, BinomialMeasurement) else "Exposure", data.information()


def _centre(subject: Subject, data: Likelihood, weights: Array) -> float:
    """The population's centre on the likelihood's scale, or else the rows' pooled value."""
    if subject.centre is not None:
        return subject.unshown(subject.answered[:1], np.array([subject.centre])).item()
    raw = per_row(data.raw(), weights.size)
    counted_as = weights if weights.any() else np.ones(weights.size)
    return float(np.average(raw, weights=counted_as * data.information()))


def noise_limits(data: Likelihood, truth: float, sizes: Array, tails: Array) -> Array:
    """Quantiles of the raw value at each precision, if `truth` held. Counts are smoothed.

    >>> data = NormalMeasurement(np.zeros(1), np.ones(1))
    >>> noise_limits(data, 110, np.array([10.0]), np.array([0.025, 0.975])).round(1).tolist()
    [90.4, 129.6]
    """
    if isinstance(data, BinomialMeasurement):
        return np.minimum(_smoothed(floats(special.bdtrik(tails, sizes, truth))) / sizes, 1)
    if isinstance(data, PoissonMeasurement):
        return _smoothed(floats(special.pdtrik(tails, truth * sizes))) / sizes
    if isinstance(data, VarianceMeasurement):
        return truth * special.gammaincinv(sizes / 2, tails) * 2 / sizes
    if isinstance(data, StudentMeasurement):
        return truth + sizes * special.stdtrit(np.median(data.df), tails)
    return truth + sizes * special.ndtri(tails)


def _smoothed(counts: Array) -> Array:
    """Add the continuity correction, fading it out so that a count of 0 can be inside."""
    return counts + np.clip(counts, 0, 0.5)
