"""One unit: how its prior and its measurement make its posterior."""

from typing import TYPE_CHECKING

import numpy as np

from bestguess.numerics.arrays import Array, Indices, take
from bestguess.plots import style
from bestguess.plots.axis import Span, rounded
from bestguess.plots.canvas import Picture
from bestguess.plots.densities import Outline, hide_heights
from bestguess.plots.names import fitted
from bestguess.plots.subject import Subject

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TAILS = np.array([[0.005], [0.995]])


def unit(subject: Subject) -> Picture:
    row = subject.chosen_row
    part = subject.part(row)
    posterior = part.belief.posterior
    guess, raw = part.guess.item(), subject.raw(row).item()
    lower, upper = (end.item() for end in part.ends)
    prior = next((each for _, _, each in subject.priors(row)), None)
    centre = np.nan if prior is None else subject.middle(prior)

    ends = [posterior.ppf(_TAILS).ravel(), [guess, lower, upper, raw]]
    own = subject.scale.span(*ends, margin=0)
    others = [] if prior is None else [centre, *prior.ppf(_TAILS * 0.96 + 0.02).ravel()]
    data = (
        None if subject.result.shrinkage is None else take(subject.result.shrinkage.rows.data, row)
    )
    if measured := data is not None and bool(data.usable().all()):
        others += subject.shown(data.alone().ppf(_TAILS * 0.96 + 0.02)).ravel().tolist()  # type: ignore[union-attr]
    others += [] if subject.threshold is None else [subject.threshold]
    # A far wider prior or likelihood is cut, or the posterior would be a needle.
    widest = subject.scale.span(*ends, margin=2)
    reach = np.clip(others, widest.low, widest.high)
    span = subject.scale.span(own.low, own.high, reach).possible()

    after = Outline.of(span, [(1, posterior)])
    before = None if prior is None else Outline.of(span, [(1, prior)])
    likelihood = _likelihood(subject, row, span, after.values) if measured else None
    peaks = [after.peak, 0 if likelihood is None else likelihood.max()]
    top = 1.12 * max(*peaks, 0 if before is None else min(before.peak, 2 * max(peaks))) or 1.0

    def write(value: float) -> str:
        return rounded(value, upper - lower)

    def draw(ax: "Axes") -> None:
        span.apply(ax, "x", subject.quantity_name)
        if before is not None:
            label = f"Prior, centred on {write(centre)}"
            before.draw(ax, label, {**style.POPULATION, "lw": 2}, 0.8 * top, named=False)
        if likelihood is not None:
            label = f"Measured: {write(raw)}"
            ax.plot(after.values, likelihood, color=style.GREY, ls="-.", lw=1.6, label=label)
            ax.plot([raw], [0], clip_on=False, **style.RAW)
        after.draw(ax, "Posterior", {"color": style.BLUE, "lw": 2.2}, top, named=True)
        inside = np.clip(after.values, lower, upper)
        heights = np.interp(inside, after.values, after.heights)
        label = subject.interval_name
        ax.fill_between(inside, heights, color=style.BLUE, alpha=0.15, lw=0, label=label)
        height = np.interp(guess, after.values, after.heights)
        ax.vlines(guess, 0, height, color=style.BLUE, lw=1)
        ax.plot([guess], [0], clip_on=False, label=f"Best guess: {write(guess)}", **style.GUESS)
        subject.mark_threshold(ax)
        hide_heights(ax, top, "How plausible")

    scope = f"The {subject.interval_name} runs from {write(lower)} to {write(upper)}."
    if measured and prior is not None:
        title = f"Why {write(raw)} becomes {write(guess)}"
        reading = (
            "The prior is what was plausible before this measurement, and the grey curve (the "
            "likelihood) is what the measurement says alone. The posterior weighs the two: the "
            "narrower a curve, the harder it pulls."
        )
    else:
        title = f"The best guess is {write(guess)}"
        reading = "The curve shows how plausible each true value is, given the data."
    return Picture(titled(subject, title), draw, scope, reading)


def titled(subject: Subject, title: str) -> str:
    """A title that starts with the unit's name, if there are others."""
    if subject.result.layout.scalar:
        return title
    name = fitted(subject.result.layout.labels(subject.chosen_row)[0], 60)
    return f"{name}: {title[0].lower()}{title[1:]}"


def _likelihood(subject: Subject, row: Indices, span: Span, values: Array) -> Array:
    """The likelihood of each value, scaled to about the area of a density."""
    data = take(subject.shrinkage("unit").rows.data, row)
    truths = subject.unshown(row, values[:, None])
    logs = np.nan_to_num(data.log_likelihood(truths).ravel(), nan=-np.inf)
    heights = np.exp(logs - logs.max())
    alone = subject.shown_distribution(data.alone())
    shown = np.diff(alone.cdf(np.array([[span.low], [span.high]])).ravel())
    return shown * heights / heights.mean()
