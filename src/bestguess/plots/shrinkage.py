"""Raw against shrunk: how far each measurement moved, and why."""

from typing import TYPE_CHECKING

import numpy as np

from bestguess.numerics.arrays import Array, Indices
from bestguess.plots import style
from bestguess.plots.canvas import Picture
from bestguess.plots.subject import NAMED_ROWS, Subject
from bestguess.tables.text import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TITLE = "From measurement to best guess"
_THIRDS = (
    ("Most precise third", style.BLUE, "o"),
    ("Middle third", style.GREY, "s"),
    ("Noisiest third", style.RED, "^"),
)


def shrinkage(subject: Subject) -> Picture:
    subject.shrinkage("shrinkage")
    return _ladder(subject) if subject.answered.size <= NAMED_ROWS else _scatter(subject)


def _ladder(subject: Subject) -> Picture:
    """A line for each unit, from its raw value on the left to its best guess on the right."""
    rows = subject.answered
    rows = rows[np.argsort(subject.raw(rows), kind="stable")]
    raw, guess = subject.raw(rows), subject.guesses[rows]
    span = subject.scale.span(raw, guess, _least_range(subject, rows))
    drawn = np.isfinite(span.share(raw))
    names = subject.names(rows[drawn], 18 if subject.in_browser else 26)
    height = max(3.2, 0.19 * rows.size)

    def draw(ax: "Axes") -> None:
        span.apply(ax, "y", subject.quantity_name)
        ax.plot([0, 1], [raw[drawn], guess[drawn]], color=style.GREY, lw=0.9)
        ax.plot(np.zeros(rows.size), raw, **style.RAW)
        ax.plot(np.ones(rows.size), guess, **style.GUESS)
        if subject.centre is not None:
            ax.axhline(subject.centre, label="Population's centre", **style.POPULATION)
        subject.mark_threshold(ax, "y")
        ax.grid(axis="y", color=style.FAINT, lw=0.6)
        ax.set_xlim(-0.15, 1.06)
        ax.set_xticks([0, 1], ["Measured", "Best guess"], size=style.NORMAL)
        ax.tick_params(axis="x", length=0)
        ax.yaxis.tick_right()
        ax.yaxis.set_label_position("right")
        ax.spines[["left", "bottom"]].set_visible(False)
        ax.spines["right"].set(visible=True, color=style.PALE)
        shares = span.share(raw[drawn])
        levels = spread_out(shares, 0.16 / height)
        look: style.Look = {"ha": "right", "va": "center", "size": style.SMALL, "color": style.INK}
        for name, level in zip(names.texts, levels, strict=True):
            ax.text(-0.01, level, name, transform=ax.transAxes, **look, **names.look)
        ax.plot(
            [-0.15, 0],
            [levels, shares],
            ":",
            color=style.PALE,
            lw=0.8,
            transform=ax.get_xaxis_transform(),
        )

    reading = (
        "Each line joins what was measured to the best guess. Extreme results are partly luck, "
        "so they are pulled towards the others, and noisy ones most."
    )
    lacking = rows.size - drawn.sum()
    scope = f"No measurement to draw for {counted(lacking, 'row')}." if lacking else ""
    return Picture(_TITLE, draw, scope, reading, height)


def _least_range(subject: Subject, rows: Indices) -> Array:
    """A middling row's quartiles, so that differences far inside the noise do not look large."""
    middling = rows[np.argsort(subject.guesses[rows])[[rows.size // 2]]]
    quartiles = subject.part(middling).belief.posterior.ppf(np.array([[0.25], [0.75]]))
    return np.r_[quartiles.ravel(), subject.landmarks]


def spread_out(levels: Array, gap: float) -> Array:
    """The nearest heights from 0 to 1 that keep increasing `levels` at least `gap` apart.

    >>> spread_out(np.array([0.1, 0.5, 0.5, 1.0]), 0.1).round(2).tolist()
    [0.1, 0.45, 0.55, 1.0]
    """
    steps = gap * np.arange(levels.size)
    # Less the gaps they need only increase, and neighbours that do not are pooled.
    pools: list[list[float]] = []
    for level in levels - steps:
        pools.append([level])
        while len(pools) > 1 and np.mean(pools[-2]) > np.mean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    pooled = np.array([np.mean(pool) for pool in pools for _ in pool])
    return np.clip(pooled, 0, 1 - steps.max(initial=0)) + steps


def _scatter(subject: Subject) -> Picture:
    rows, scope = subject.dots
    raw, guess = subject.raw(rows), subject.guesses[rows]
    information = subject.information(rows)
    scale, least = subject.scale, _least_range(subject, rows)
    across = scale.span(scale.bulk(raw, 3), scale.bulk(guess, 3), least)
    hidden = across.outside(raw) | np.isnan(raw)
    up = scale.span(guess[~hidden], least, margin=0.1)
    low, high = np.quantile(information, [1 / 3, 2 / 3], method="nearest")
    thirds = np.where(information > high, 0, np.where(information < low, 2, 1))
    varied = np.unique(thirds).size == len(_THIRDS)

    def draw(ax: "Axes") -> None:
        across.apply(ax, "x", "Measured")
        up.apply(ax, "y", "Best guess")
        look = {**style.GUESS, **style.dots(rows.size)}
        if varied:
            for third, (label, colour, marker) in enumerate(_THIRDS):
                own = {**look, "color": colour, "marker": marker, "zorder": 4 - third / 10}
                ax.plot(raw[thirds == third], guess[thirds == third], label=label, **own)
        else:
            ax.plot(raw, guess, **look)
        diagonal = [across.low, across.high]
        ax.plot(diagonal, diagonal, color=style.GREY, lw=1, label="No change")
        if subject.centre is not None:
            ax.axhline(subject.centre, label="Population's centre", **style.POPULATION)
        subject.mark_threshold(ax, "y")

    if hidden.any():
        scope += f" Off the picture: {counted(hidden.sum(), 'row')}."
    reading = (
        "Each mark is one row. On the grey line a measurement is taken at face value; the "
        "further a mark lies from it, the more of the measurement was put down to luck."
    )
    return Picture(_TITLE, draw, scope.strip(), reading)
