"""The fit check: the measurements against what the prior predicts for them."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from bestguess.errors import InputError
from bestguess.plots import style
from bestguess.plots.axis import Scale
from bestguess.plots.canvas import Picture
from bestguess.plots.subject import Subject
from bestguess.tables.text import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEWEST_ROWS, _MOST_DOTS = 3, 200


def check(subject: Subject) -> Picture:
    """A normal quantile plot of each row's score under its prior, with a pointwise 95% band."""
    subject.shrinkage("check")
    if (found := subject.check) is None or (count := found.scores.size) < _FEWEST_ROWS:
        raise InputError(
            f"The check needs {_FEWEST_ROWS} measured rows with a proper prior. Draw 'forest'."
        )
    places = np.arange(1, count + 1)
    scores = np.sort(found.scores)
    tails = np.array([[0.025], [0.5], [0.975]])
    low, expected, high = special.ndtri(special.betaincinv(places, count + 1 - places, tails))
    if count > _MOST_DOTS:
        # Every row in the tails, and ever fewer towards the crowded middle.
        kept = np.unique(
            np.searchsorted(expected, np.linspace(expected[0], expected[-1], _MOST_DOTS))
        )
        low, expected, high, scores = (values[kept] for values in (low, expected, high, scores))

    def draw(ax: "Axes") -> None:
        Scale().span(expected).apply(ax, "x", "Expected under the prior (z-score)")
        Scale().span(scores, low, high).apply(ax, "y", "Measured (z-score)")
        ax.fill_between(expected, low, high, label="Range of chance (95%)", **style.BAND)
        ax.plot(expected, expected, label="Perfect fit", **style.POPULATION)
        ax.plot(expected, scores, **{**style.GUESS, **style.dots(scores.size), "color": style.INK})

    scope = list(found.sentences())
    if found.scores.size < subject.answered.size:
        scope.append(f"It rests on {counted(found.scores.size, 'row')}.")
    reading = (
        "The dots are the measurements, from the most surprisingly low to the most surprisingly "
        "high. If the prior fits, nearly all stay in the band."
    )
    return Picture("Does the prior fit the data?", draw, " ".join(scope), reading)
