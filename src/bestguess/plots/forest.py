"""Each unit's best guess and interval, beside what was measured."""

from typing import TYPE_CHECKING

import numpy as np

from bestguess.decisions.intervals import equal_tailed
from bestguess.numerics.arrays import Array, Indices, floats, per_row, take
from bestguess.plots import style
from bestguess.plots.axis import Span, aligned
from bestguess.plots.canvas import Picture
from bestguess.plots.subject import NAMED_ROWS, Subject
from bestguess.tables.text import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EACH_END, _MOST_CHOSEN = 10, 100


def forest(subject: Subject) -> Picture:
    total = subject.answered.size
    whole = total <= (NAMED_ROWS if subject.rows is None else _MOST_CHOSEN)
    rows = subject.extremes(total if whole else _EACH_END)
    guess, raw, (lower, upper) = subject.guesses[rows], subject.raw(rows), subject.part(rows).ends
    shrunk = subject.result.shrinkage is not None
    names = subject.names(rows, 18 if subject.in_browser else 24, lines=2)
    places = floats(np.arange(rows.size))
    places[_EACH_END:] += not whole
    noise = _own_intervals(subject, rows) if shrunk else np.empty((2, 0))
    core = subject.scale.span(guess, lower, upper, subject.landmarks, margin=0)
    # One very noisy measurement must not squeeze all the answers into a sliver.
    reach = core.share(np.r_[raw, noise.ravel()]) - 0.5
    span = subject.scale.span(core.low, core.high, np.r_[raw, noise.ravel()][np.abs(reach) < 2])

    def draw(ax: "Axes") -> None:
        span.apply(ax, "x", subject.quantity_name)
        offset = 0.15 if shrunk else 0.0
        if shrunk:
            _intervals(ax, span, places - offset, raw, noise, "Measured", style.RAW, style.PALE)
        ends = np.stack([lower, upper])
        _intervals(ax, span, places + offset, guess, ends, "Best guess", style.GUESS, style.BLUE)
        if subject.centre is not None:
            ax.axvline(subject.centre, label="Population's centre", **style.POPULATION)
        subject.mark_threshold(ax)
        if not whole:
            gap = counted(total - rows.size, "more row")
            # Among the names, where no line can cross it.
            ax.text(-0.01, _EACH_END, gap, transform=ax.get_yaxis_transform(), **_GAP)
        ax.set_yticks(places, names.texts, **names.look)
        ax.set_ylim(places[-1] + 0.6, -0.6)
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        ax.grid(axis="x", color=style.FAINT, lw=0.6)
        if not subject.in_browser:
            _figures(ax, places, guess, lower, upper)

    scope = [f"Lines are {subject.interval_name}s."]
    if not whole:
        scope.append(f"The {_EACH_END} highest and {_EACH_END} lowest of {total:,} rows.")
    if subject.rows is None and total < subject.size:
        scope.append(f"Left out for lack of an answer: {counted(subject.size - total, 'row')}.")
    if span.outside(raw).any():
        scope.append("A triangle stands for a value beyond the edge.")
    reading = "The true value probably lies on the blue line, and the blue dot is the best guess."
    if shrunk:
        reading += " The grey line is what the measurement says alone: the longer, the noisier."
    pitch = 0.36 if any("\n" in name for name in names.texts) or rows.size <= 12 else 0.25
    title = "Best guesses, beside what was measured" if shrunk else "Best guesses"
    return Picture(title, draw, " ".join(scope), reading, pitch * (places[-1] + 1) + 0.2)


_GAP: style.Look = {"ha": "right", "va": "center", "size": style.SMALL, "color": style.GREY}


def _own_intervals(subject: Subject, rows: Indices) -> Array:
    """What each row says without the population."""
    data = take(subject.shrinkage("forest").rows.data, rows)
    ends = per_row(np.stack(equal_tailed(data.alone(), subject.level)), rows.size)
    ends = np.where(data.usable(), ends, np.nan)
    raw = subject.raw(rows)
    # After no successes the interval's end lies just above the raw 0, and would leave a gap.
    ends = np.sort(subject.shown(ends), axis=0)
    return np.stack([np.minimum(ends[0], raw), np.maximum(ends[1], raw)])


def _intervals(
    ax: "Axes",
    span: Span,
    places: Array,
    values: Array,
    ends: Array,
    label: str,
    look: style.Look,
    colour: str,
) -> None:
    ax.hlines(places, *np.clip(ends, span.low, span.high), color=colour, lw=1.8, zorder=2.5)
    ax.plot(np.where(span.outside(values), np.nan, values), places, label=label, **look)
    for beyond, edge, marker in (
        (values < span.low, span.low, "<"),
        (values > span.high, span.high, ">"),
    ):
        if beyond.any():
            edges = np.full(beyond.sum(), edge)
            ax.plot(edges, places[beyond], **{**look, "marker": marker, "clip_on": False})


def _figures(ax: "Axes", places: Array, guess: Array, lower: Array, upper: Array) -> None:
    # Rows of about the same precision share their decimals.
    widths, usual = upper - lower, np.median(upper - lower)
    widths = np.where((widths > usual / 5) & (widths < usual * 5), usual, widths)
    texts = [
        "{} [{}, {}]".format(*aligned(row, width))
        for *row, width in zip(guess, lower, upper, widths, strict=True)
    ]
    side = ax.secondary_yaxis("right")
    side.set_ticks(places, texts)
    side.tick_params(length=0, labelsize=style.SMALL, labelcolor=style.BLUE)
    side.spines["right"].set_visible(False)
