"""Rival estimators side by side."""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from bestguess.errors import InputError
from bestguess.numerics.arrays import Array, floats, quiet
from bestguess.plots import style
from bestguess.plots.axis import Scale, rounded
from bestguess.plots.canvas import Picture, show
from bestguess.plots.names import fitted, lettering

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_MARKERS = 12


@quiet
def risk_curves(
    table: Mapping[str, Any],
    *,
    x: str | None,
    y: str = "risk",
    ylabel: str | None = None,
    ax: "Axes | None" = None,
    path: str | PathLike[str] | None = None,
) -> "Axes":
    """One line for each estimator along the setting `x`, or bars if there is only one setting.

    >>> table = {"estimator": ["a", "a", "b", "b"], "n": [2, 3, 2, 3], "risk": [4, 3, 2, 1]}
    >>> [line.get_label() for line in risk_curves(table, x="n").lines]
    ['a', 'b']
    """
    names, risks = np.asarray(table["estimator"], str), floats(table[y])
    if not np.isfinite(risks).any():
        raise InputError(f"No estimator has a finite {y} to draw. Choose another `loss`.")
    title, ylabel = f"The {y.replace('_', ' ')} of each estimator", ylabel or y
    ylabel = ylabel[0].upper() + ylabel[1:]
    if x is None or np.unique(table[x]).size == 1:
        return show(_bars(names, risks, title, ylabel), ax, path)
    return show(_curves(names, floats(table[x]), risks, title, x, ylabel), ax, path)


def _scale(values: Array, ratio: float) -> Scale:
    finite = values[np.isfinite(values)]
    return Scale(log=bool(finite.min() > 0 and finite.max() > ratio * finite.min()))


def _curves(
    names: np.ndarray, settings: Array, risks: Array, title: str, xlabel: str, ylabel: str
) -> Picture:
    rivals = list(dict.fromkeys(names.tolist()))

    def draw(ax: "Axes") -> None:
        _scale(settings, 9).span(settings, margin=0.03).apply(ax, "x", xlabel)
        _scale(risks, 15).span(risks).apply(ax, "y", ylabel)
        if (distinct := np.unique(settings)).size <= 8:
            ax.set_xticks(distinct)
        ax.grid(axis="y", color=style.FAINT, lw=0.6)
        for rival, look in zip(rivals, style.series(len(rivals)), strict=True):
            rows = np.flatnonzero(names == rival)
            rows = rows[np.argsort(settings[rows])]
            every = -(-rows.size // _MOST_MARKERS)
            label = fitted(rival, 40)
            ax.plot(settings[rows], risks[rows], label=label, lw=1.6, ms=4, markevery=every, **look)

    broken = dict.fromkeys(fitted(name, 40) for name in names[~np.isfinite(risks)])
    scope = f"Not drawn where infinite or undefined: {', '.join(broken)}." if broken else ""
    return Picture(title, draw, scope, height=4.4)


def _bars(names: np.ndarray, risks: Array, title: str, label: str) -> Picture:
    order = np.argsort(risks, kind="stable")
    names, risks = names[order], risks[order]
    lengths = np.where(np.isfinite(risks), risks, 0.0)
    words = lettering([fitted(name, 28, 2) for name in names])

    def draw(ax: "Axes") -> None:
        span = Scale().span(0, lengths, margin=0.15)
        span.apply(ax, "x", label)
        ax.set_xlim(left=span.low if lengths.min() < 0 else 0)
        bars = ax.barh(np.arange(risks.size), lengths, 0.6, color=style.BLUE)
        figures = [
            rounded(risk, abs(risk) / 10).replace("∞", "infinite") or "undefined" for risk in risks
        ]
        ax.bar_label(bars, figures, padding=4, size=style.SMALL, color=style.INK)
        ax.set_yticks(np.arange(risks.size), words.texts, **words.look)
        ax.tick_params(axis="y", length=0)
        ax.invert_yaxis()

    return Picture(title, draw, height=0.36 * risks.size)
