"""The prior over the data: the spread of true values against that of the measurements."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bestguess.errors import InputError
from bestguess.numerics.arrays import Array, Indices, take
from bestguess.plots import style
from bestguess.plots.axis import Span
from bestguess.plots.canvas import Picture
from bestguess.plots.densities import Outline, hide_heights, spike_scale
from bestguess.plots.names import fitted
from bestguess.plots.subject import NAMED_ROWS, Subject
from bestguess.tables.text import counted, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BARS: style.Look = {"fc": style.FAINT, "ec": style.PALE, "lw": 0.8}
_MOST_CURVES = 6
_AVERAGED_ROWS = 64
_COUNTED_ROWS = 100_000
_UNSURE = ", since so few rows leave the population's centre and spread in doubt."


def prior(subject: Subject) -> Picture:
    shrinkage = subject.shrinkage("prior")
    priors = subject.priors(_spaced(subject))
    if not priors:
        raise InputError(
            "There is no prior to draw: it is flat, or the rows were too few to learn one. "
            "Draw 'forest' or 'unit'."
        )
    rows = subject.sample(subject.answered, _COUNTED_ROWS)
    raw, weights = subject.raw(rows), take(shrinkage.rows, rows).weights
    raw, weights = raw[~np.isnan(raw)], weights[~np.isnan(raw)]
    reach = [np.median(each.ppf(np.array([[0.02], [0.98]])), axis=-1) for _, _, each in priors]
    ends = subject.scale.bulk(raw, 0.6), np.median(reach, axis=0)
    span = subject.scale.span(*ends, margin=0.08)
    few = weights.sum() <= NAMED_ROWS
    edges = _bin_edges(span, raw, weights.sum())
    span = replace(span, low=min(span.low, edges[0]))
    counts = np.histogram(raw, edges, weights=weights)[0] / (weights.sum() or 1)
    # A histogram of a handful of rows shows only where its bins happen to fall.
    bars = counts / np.diff(span.share(edges)) * (not few)
    models = shrinkage.population.every_model()
    if 1 < len(priors) == len(models) <= _MOST_CURVES:
        curves = {f"Prior of group {fitted(name, 20)}": [(1, each)] for name, _, each in priors}
        looks = [{**look, "marker": "", "lw": 1.6} for look in style.series(len(curves))]
    else:
        curves = {"True values (the prior)": [(count, each) for _, count, each in priors]}
        looks = [{"color": style.ORANGE, "lw": 2.2}]
    outlines = {label: Outline.of(span, parts) for label, parts in curves.items()}
    tallest = max(outline.peak for outline in outlines.values())
    top = 1.08 * max(bars.max(), min(tallest, 4 * bars.max() or np.inf)) or 1.0
    spike = spike_scale(top, outlines.values())

    def draw(ax: "Axes") -> None:
        span.apply(ax, "x", subject.quantity_name)
        if few:
            _stack(ax, span, np.repeat(raw, np.ceil(weights).astype(np.intp)), top)
        else:
            ax.stairs(bars, edges, fill=True, label="Measured", **_BARS)
        for (label, outline), look in zip(outlines.items(), looks, strict=True):
            outline.draw(ax, label, look, spike)
            if len(outlines) == 1:
                outline.name_spike(ax, spike)
        subject.mark_threshold(ax)
        hide_heights(ax, top, "How common")

    scope = []
    if any(model.differs_by_row for model in models) or len(models) > len(curves):
        scope.append("The prior differs from row to row; this is its average.")
    if rows.size < subject.answered.size:
        scope.append(f"Bars count a random {rows.size:,} rows.")
    if (beyond := span.outside(raw)).any():
        share = percent(weights[beyond].sum() / weights.sum())
        amount = counted(beyond.sum(), "row") if rows.size == subject.size else f"{share} of rows"
        scope.append(f"Off the picture: {amount}.")
    if any(outline.heights.max() > top for outline in outlines.values()):
        scope.append("The prior's peak is cut off.")
    marks = "circles are" if few else "bars count"
    source = "learned" if shrinkage.population.given is None else "given"
    why = "Noise scatters measurements beyond their true values, and shrinking undoes that."
    wider = raw.size and np.ptp(ends[1]) > np.ptp(np.quantile(raw, [0.02, 0.98]))
    # A prior learned from many rows follows them, whatever its far tails do.
    if wider and (few or source == "given"):
        why = "It reaches further than these measurements do"
        why += _UNSURE if source == "learned" else "."
    reading = (
        f"The {marks} the measurements. The line is the prior: how true values are thought to be "
        f"spread. {why}"
    )
    return Picture(f"The {source} prior, over the data", draw, " ".join(scope), reading)


def _spaced(subject: Subject) -> Indices:
    """A few rows from all levels, whose priors stand for those of all."""
    rows = subject.sample(subject.answered, 100 * _AVERAGED_ROWS)
    step = -(-rows.size // _AVERAGED_ROWS)
    return np.sort(rows[np.argsort(subject.guesses[rows], kind="stable")][step // 2 :: step])


def _stack(ax: "Axes", span: Span, raw: Array, top: float) -> None:
    """A dot for each measurement, piled up where they would overlap."""
    raw = np.sort(raw)
    shares = span.share(raw)
    floors: list[int] = []
    for place, share in enumerate(shares):
        taken = {floors[other] for other in np.flatnonzero(share - shares[:place] < 0.02)}
        floors.append(min(set(range(place + 1)) - taken))
    ax.plot(raw, top * 0.032 * (np.array(floors) + 0.8), label="Measured", **style.RAW)


def _bin_edges(span: Span, raw: Array, count: float) -> Array:
    """Equal bins. Where values lie on a lattice, as counts do, each holds as many of its steps."""
    span = span.possible()
    low, high = span.scale.position([span.low, span.high])
    inside = raw[~span.outside(raw)]
    # Freedman and Diaconis's width, as a share of the picture's.
    middle = np.ptp(np.quantile(span.share(inside), [0.25, 0.75])) if inside.size else 1.0
    width = (high - low) * np.clip(2 * middle / np.cbrt(count), 1 / 70, 1 / 8)
    distinct = np.unique(inside)
    if not span.scale.log and 1 < distinct.size < min(count, 500):
        step = np.diff(distinct).min()
        steps = (distinct - distinct[0]) / step
        if np.allclose(steps, np.rint(steps), rtol=0, atol=1e-6):
            width = step * max(round(width / step), 1)
            low = distinct[0] - step / 2
    return span.scale.value(np.arange(low, high + width, width))
