"""What it would cost, on average, to report each value for one unit."""

from typing import TYPE_CHECKING

import numpy as np

from bestguess.decisions.points import expected_loss
from bestguess.errors import InputError
from bestguess.plots import style
from bestguess.plots.axis import Scale, rounded
from bestguess.plots.canvas import Picture
from bestguess.plots.subject import Subject
from bestguess.plots.unit import titled

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def loss(subject: Subject) -> Picture:
    row = subject.chosen_row
    part = subject.part(row)
    name = str(part.loss)
    guess, raw = part.guess.item(), subject.raw(row).item()
    lower, upper = (end.item() for end in part.ends)
    span = subject.scale.span(lower, upper, guess, raw).possible()
    values = np.r_[span.grid(161)[1::2], guess, np.nan_to_num(raw, nan=guess)]
    *curve, least, at_raw = expected_loss(part.belief, part.loss, values[:, None]).ravel()
    if not np.isfinite(least):
        raise InputError(
            f"The expected {name} loss is infinite whatever is reported, as the posterior's tail "
            "is so heavy. Choose another `loss`, such as intrinsic."
        )
    if np.ptp(curve) == 0:
        raise InputError(
            f"The expected {name} loss is the same at every value. Choose another `loss`."
        )
    # One side of a lopsided loss can rise so steeply that the minimum would look flat.
    top = min(Scale().span(curve, margin=0).high, least + 6 * (np.median(curve) - least))
    up = Scale().span(min(least, 0), top, at_raw, margin=0.04)

    def draw(ax: "Axes") -> None:
        span.apply(ax, "x", "Reported value")
        up.apply(ax, "y", f"Expected {name} loss")
        ax.set_ylim(bottom=min(least, 0))
        ax.plot(values[:-2], curve, color=style.BLUE, lw=2)
        marks = ("Best guess", guess, least, style.GUESS), ("Measured", raw, at_raw, style.RAW)
        for label, value, cost, look in marks:
            if np.isfinite(value) and np.isfinite(cost):
                text = f"{label}: {rounded(value, upper - lower)} costs {rounded(cost, cost)}"
                ax.vlines(value, 0, cost, color=look["color"], lw=0.8, ls=":")
                ax.plot([value], [cost], label=text, clip_on=False, **{**look, "ms": 7})

    reading = (
        "The curve is the average cost of the error if a given value is reported. The best guess "
        "is its lowest point. Where it is flat, nearby values do almost as well."
    )
    title = f"The least costly value to report is {rounded(guess, upper - lower)}"
    return Picture(titled(subject, title), draw, "", reading)
