"""Measurements against their precision, within the limits that noise alone would keep to."""

from typing import TYPE_CHECKING

import numpy as np

from bestguess.errors import InputError
from bestguess.models.likelihood import Likelihood
from bestguess.numerics.arrays import Array, per_row, take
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
    label, sizes = data.size_name, per_row(data.sizes(), rows.size)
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
    limits = subject.shown(data.noise_limits(centre, levels, tails))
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
        if label == "Standard error":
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


def _centre(subject: Subject, data: Likelihood, weights: Array) -> float:
    """The population's centre on the likelihood's scale, or else the rows' pooled value."""
    if subject.centre is not None:
        return subject.unshown(subject.answered[:1], np.array([subject.centre])).item()
    raw = per_row(data.raw(), weights.size)
    counted_as = weights if weights.any() else np.ones(weights.size)
    return float(np.average(raw, weights=counted_as * data.information()))
