"""One unit: how its prior and its measurement make its posterior."""

from typing import TYPE_CHECKING

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.numerics.arrays import Array, take
from bestguess.plots import style
from bestguess.plots.axis import Span, rounded
from bestguess.plots.canvas import Picture
from bestguess.plots.densities import Outline, hide_heights, spike_scale
from bestguess.plots.names import fitted
from bestguess.plots.subject import Subject

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TAILS, _BULK = np.array([[0.005], [0.995]]), np.array([[0.025], [0.975]])


def unit(subject: Subject) -> Picture:
    row = subject.chosen_row
    part = subject.part(row)
    posterior = part.belief.posterior
    guess, raw = part.guess.item(), subject.raw(row).item()
    lower, upper = (end.item() for end in part.ends)
    prior = next((each for _, _, each in subject.priors(row)), None)
    centre = np.nan if prior is None else subject.middle(prior)

    shrinkage = subject.result.shrinkage
    data = None if shrinkage is None else take(shrinkage.rows.data, row)
    alone = subject.shown_distribution(data.alone()) if data and data.usable().all() else None
    near = subject.scale.span(lower, upper, margin=0.3)
    tails = np.clip(posterior.ppf(_TAILS).ravel(), near.low, near.high)
    span = _span(subject, np.r_[tails, guess, lower, upper, raw], prior, alone)

    after = Outline.of(span, [(1, posterior)])
    before = None if prior is None else Outline.of(span, [(1, prior)])
    likelihood = None if alone is None else _likelihood(subject, alone, span, after.values)
    peaks = [after.peak, 0 if likelihood is None else likelihood.max()]
    top = 1.12 * max(*peaks, 0 if before is None else min(before.peak, 2 * max(peaks))) or 1.0

    spike = spike_scale(top, [after] if before is None else [after, before])

    def write(value: float) -> str:
        return rounded(value, upper - lower)

    def draw(ax: "Axes") -> None:
        span.apply(ax, "x", subject.quantity_name)
        if before is not None:
            label = f"Prior, centred on {write(centre)}"
            before.draw(ax, label, {**style.POPULATION, "lw": 2}, spike, width=6)
        if likelihood is not None:
            label = f"Measured: {write(raw)}"
            ax.plot(after.values, likelihood, color=style.GREY, ls="-.", lw=1.6, label=label)
            ax.plot([raw], [0], clip_on=False, **style.RAW)
        after.draw(ax, "Posterior", {"color": style.BLUE, "lw": 2.2}, spike)
        after.name_spike(ax, spike)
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
    if subject.unit is None and subject.size > 1:
        scope += " This row is one example."
    if alone is not None and prior is not None:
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


def _span(subject: Subject, own: Array, *sources: Distribution | None) -> Span:
    """Room for the unit's `own` values, and for the prior and the likelihood that made them."""
    others = [source.ppf(_BULK).ravel() for source in sources if source is not None]
    # One that is far wider is cut, or the posterior would be a needle.
    widest = subject.scale.span(own, margin=2)
    reach = np.clip(np.concatenate([*others, subject.landmarks]), widest.low, widest.high)
    return subject.scale.span(own, reach).possible()


def titled(subject: Subject, title: str) -> str:
    """A title that starts with the unit's name, if there are others."""
    if subject.result.layout.scalar:
        return title
    layout, [row] = subject.result.layout, subject.chosen_row
    name, place = fitted(layout.labels([row])[0], 60), f"row {layout.origin.number(row)}"
    if name == place:
        name = name.capitalize()
    elif layout.labels(subject.sample(subject.answered, 1000)).count(name) > 1:
        name += f" ({place})"
    return f"{name}: {title[0].lower()}{title[1:]}"


def _likelihood(subject: Subject, alone: Distribution, span: Span, values: Array) -> Array:
    """The likelihood of each value, scaled to about the area of a density."""
    row = subject.chosen_row
    data = take(subject.shrinkage("unit").rows.data, row)
    truths = subject.unshown(row, values[:, None])
    logs = np.nan_to_num(data.log_likelihood(truths).ravel(), nan=-np.inf)
    heights = np.exp(logs - logs.max())
    shown = np.diff(alone.cdf(np.array([[span.low], [span.high]])).ravel())
    return shown * heights / heights.mean()
