"""The pictures of a result, by name."""

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING, Any

from bestguess.errors import unknown_name
from bestguess.numerics.arrays import quiet
from bestguess.plots import check, forest, funnel, loss, prior, shrinkage, unit
from bestguess.plots.canvas import Picture, show
from bestguess.plots.subject import NAMED_ROWS, Subject

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from bestguess.result import Result

PICTURES: dict[str, Callable[[Subject], Picture]] = {
    "shrinkage": shrinkage.shrinkage,
    "forest": forest.forest,
    "prior": prior.prior,
    "funnel": funnel.funnel,
    "check": check.check,
    "unit": unit.unit,
    "loss": loss.loss,
}
KINDS = tuple(PICTURES)


@quiet
def plot(
    result: "Result",
    kind: str | None = None,
    *,
    ax: "Axes | None" = None,
    path: str | PathLike[str] | None = None,
    unit: str | int | None = None,
    rows: Any = None,
    interval: str = "equal-tailed",
    **options: Any,
) -> "Axes":
    """Draw one of `KINDS` on `ax` or a new figure, and save it if there is a `path`.

    `unit` names the row that "unit" and "loss" are about, and `rows` limits the other pictures
    to some rows: by name, position or mask. `interval` is the kind of interval, and `options`
    are the other keywords of `Result.table`, such as `level`, `loss` and `threshold`.

    >>> from bestguess import priors, shrink
    >>> plot(shrink.means(125, se=10, prior=priors.Normal(110, 15))).get_title()
    'Why 125 becomes 120.4'
    """
    if kind is not None and kind not in KINDS:
        raise unknown_name("picture", kind, KINDS)
    subject = Subject(result.asked(kind=interval, **options), unit, rows)
    return show(PICTURES[kind or _suited(subject)](subject), ax, path)


def _suited(subject: Subject) -> str:
    if subject.size == 1 or subject.unit is not None:
        return "unit"
    few = subject.rows is not None or subject.answered.size <= NAMED_ROWS
    return "forest" if few or subject.result.shrinkage is None else "shrinkage"
