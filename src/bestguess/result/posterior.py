"""The posterior as users see it: SciPy's names, and plain numbers for a single unit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bestguess.distributions.base import Distribution
from bestguess.errors import InputError
from bestguess.numerics.arrays import Array, floats, per_row, quiet
from bestguess.tables.layout import Layout


def by_row(layout: Layout, argument: ArrayLike) -> Array:
    """A number for all rows or for each, with the rows on the last axis."""
    try:
        array = floats("" if argument is None else argument)
    except (TypeError, ValueError):
        raise InputError(f"{argument!r:.80} is not a number or an array of numbers.") from None
    # For one unit an array means many values to try, and not many rows.
    if layout.size == 1 and (layout.scalar or array.shape[-1:] != (1,)):
        return array[..., None]
    if (given := (array := np.atleast_1d(array)).shape[-1]) not in (1, layout.size):
        raise InputError(
            f"Give one number, or one for each of the {layout.size:,} rows; not {given:,}."
        )
    return array


@quiet
def answer(layout: Layout, compute: Callable[..., Any], *arguments: ArrayLike) -> Any:
    """`compute` of the arguments `by_row`, shaped for the user."""
    arrays = [by_row(layout, argument) for argument in arguments]
    values = np.atleast_1d(compute(*arrays))
    if layout.scalar:
        return values[..., 0].item() if values.ndim == 1 else values[..., 0]
    return (
        values
        if values.shape[-1] == layout.size and values.flags.owndata and values.flags.writeable
        else per_row(values, layout.size).copy()
    )


@dataclass(frozen=True, repr=False)
class Posterior:
    """One distribution for each row, with SciPy's methods. A moment that does not exist is inf."""

    _distribution: Distribution
    _layout: Layout

    def __repr__(self) -> str:
        return (
            f"<posterior of {self._layout.size:,} {'unit' if self._layout.size == 1 else 'units'}>"
        )

    def _answer(self, compute: Callable[..., Array], *arguments: ArrayLike) -> Any:
        return answer(self._layout, compute, *arguments)

    def mean(self) -> Any:
        return self._answer(lambda: self._distribution.mean().copy())

    def var(self) -> Any:
        return self._answer(self._distribution.var)

    def std(self) -> Any:
        return self._answer(self._distribution.std)

    def median(self) -> Any:
        return self.ppf(0.5)

    def mode(self) -> Any:
        return self._answer(lambda: self._distribution.mode().copy())

    def pdf(self, x: ArrayLike) -> Any:
        """The density, point masses aside."""
        return self._answer(self._distribution.pdf, x)

    def logpdf(self, x: ArrayLike) -> Any:
        return self._answer(self._distribution.logpdf, x)

    def cdf(self, x: ArrayLike) -> Any:
        return self._answer(self._distribution.cdf, x)

    def sf(self, x: ArrayLike) -> Any:
        return self._answer(self._distribution.sf, x)

    def ppf(self, q: ArrayLike) -> Any:
        return self._answer(self._distribution.ppf, q)

    def isf(self, q: ArrayLike) -> Any:
        return self._answer(self._distribution.isf, q)

    @quiet
    def rvs(
        self,
        size: int | tuple[int, ...] | None = None,
        random_state: Any = None,
        *,
        rng: Any = None,
    ) -> Any:
        """Random draws: `size` for each row, with the rows on the last axis.

        `rng` (or SciPy's `random_state`) is a seed or a NumPy generator. The rows are drawn
        independently; `Result.total` also allows for the prior that they share.
        """
        rows = self._layout.size
        shape = () if size is None else tuple(np.atleast_1d(size).tolist())
        if len(shape) > 1 and shape[-1] == rows and not self._layout.scalar:
            shape = shape[:-1]
        generator = np.random.default_rng(random_state if rng is None else rng)
        draws = self._distribution.draw(generator, int(np.prod(shape))).reshape(*shape, rows)
        return self._answer(lambda: draws)
