"""What a result of `shrink` knows beyond its posteriors: the rows, and the prior behind them."""

from dataclasses import dataclass

import numpy as np

from bestguess.errors import InputError
from bestguess.learning.check import Check, check, moved_too_far
from bestguess.learning.fit import Fit
from bestguess.learning.model import Model
from bestguess.learning.observed import Categories, Observed
from bestguess.learning.population import Population
from bestguess.numerics.arrays import Array, Indices, Mask, floats, per_row, quiet, shared, take
from bestguess.numerics.caching import cached_property

# With fewer, the true zeros of a sparse table pass for small effects.
_BLIND_RESOLUTIONS = 1.5
# Beyond so many rows the resolution still sharpens, but the place of a spike hardly does.
_SHARPEST_ROWS = 200


@dataclass(frozen=True, eq=False)
class Shrinkage:
    """What `shrink` worked from, on the likelihood's own scale (for ratios, the log)."""

    rows: Observed
    population: Population
    raw: Array
    doubts: tuple[str, ...] = ()
    """Those about the arguments."""

    @property
    def fits(self) -> list[Fit]:
        return [model.fit for model in self.population.every_model() if model.fit is not None]

    @property
    def has_prior(self) -> bool:
        return any(model.has_proper_prior for model in self.population.every_model())

    @property
    def has_point_mass(self) -> bool:
        return any(fit.null is not None for fit in self.fits)

    @cached_property
    def check(self) -> Check | None:
        return check(self.population, self.rows)

    @property
    def warnings_of_fit(self) -> tuple[str, ...]:
        """The warnings that are the same for every part of a table."""
        of_fits = (warning for fit in self.fits for warning in fit.warnings)
        return tuple(dict.fromkeys([*self.doubts, *of_fits]))

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.warnings_of_fit + (self.check.faults if self.check else ())

    @quiet
    def moved_too_far(self, guesses: Array, rows: Indices | None) -> Mask:
        """The rows, of those given, that noise could hardly have put so far from their guesses."""
        part = self.rows if rows is None else take(self.rows, rows)
        moved = np.zeros(part.size, np.bool_)
        for own, group, model in self.population.split(part):
            if model.has_proper_prior:
                moved[own] = moved_too_far(model, group, guesses[own], self.population.count)
        return moved

    def nulls(self) -> Array:
        """Where each row's prior has a point mass that does not move with a trend; else 0."""
        nulls = np.zeros(self.rows.size)
        for own, _, model in self.population.split(self.rows):
            if model.fit is not None and model.fit.null is not None and model.trend is None:
                nulls[own] = model.fit.null
        return shared(nulls)

    @quiet
    def null_probability(self) -> Array:
        """The posterior mass on the prior's point; with covariates, on their trend."""
        chances = np.full(self.rows.size, np.nan)
        for own, part, model in self.population.split(self.rows):
            if model.fit is None or model.fit.null is None:
                continue
            if model.trend is not None:
                part = Observed(model.trend.removed(part.data, *model.trend.place(part)))
            chances[own] = Model(model.fit).posterior(part).mass(model.fit.null)
        return chances

    @quiet
    def clear_of(self, threshold: Array, *, lower: bool) -> Array:
        """For each row, the nearest value beyond `threshold` that the data can tell from it."""
        margins = np.zeros(self.rows.size)
        for own, part, model in self.population.split(self.rows):
            # A point mass at the threshold has the truths that cannot be told from it.
            if model.fit is not None and not (
                model.trend is None and np.all(threshold == model.fit.null)
            ):
                stretch = 1.0 if model.trend is None else model.trend.place(part)[1]
                count = part.weights[part.data.usable() & ~part.missing()].sum()
                blind = _BLIND_RESOLUTIONS * max(count / _SHARPEST_ROWS, 1.0) ** (1 / 6)
                margins[own] = blind * model.fit.resolution * stretch
        if not margins.any():
            return threshold
        scale, quantity = self.rows.data.scale, self.rows.data.quantity
        start = scale.forward(np.clip(threshold, quantity.lower, quantity.upper))
        return scale.back(start + (-1 if lower else 1) * shared(margins))

    def features(self) -> list[Array]:
        """Columns in which rows with the same posterior agree."""
        rows = self.rows
        context = [*(covariate.values for covariate in rows.covariates), rows.within]
        return rows.data.columns() + [
            floats(each.codes) if isinstance(each, Categories) else each
            for each in context
            if each is not None
        ]

    def weights(self) -> Array:
        return per_row(np.nan_to_num(self.rows.weight), self.rows.size)


def needed(shrinkage: Shrinkage | None, member: str) -> Shrinkage:
    if shrinkage is None:
        raise InputError(f"Only a result of `shrink` has `{member}`: `estimate` uses no prior.")
    return shrinkage
