"""The rows of a table, as the learning of a prior sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bestguess.models.likelihood import Likelihood
from bestguess.models.repeats import Repeats
from bestguess.numerics.arrays import Array, Batch, Indices, Mask, per_row


@dataclass(frozen=True, eq=False)
class Categories(Batch):
    """Row i belongs to `labels[codes[i]]`. Codes mean nothing outside this batch."""

    codes: Indices
    labels: Sequence[str]

    def present(self) -> list[str]:
        return [self.labels[code] for code in np.flatnonzero(np.bincount(self.codes)).tolist()]

    def among(self, levels: Sequence[str]) -> Indices:
        """Each row's place in `levels`, or -1."""
        place = {level: index for index, level in enumerate(levels)}
        return np.array([place.get(label, -1) for label in self.labels], np.intp)[self.codes]

    def rows(self) -> dict[str, Indices]:
        """The rows of each label that has any."""
        counts = np.bincount(self.codes)
        groups = np.split(np.argsort(self.codes, kind="stable"), np.cumsum(counts)[:-1])
        return {self.labels[code]: rows for code, rows in enumerate(groups) if rows.size}


@dataclass(frozen=True, eq=False)
class Covariate(Batch):
    name: str
    values: Array | Categories


@dataclass(frozen=True, eq=False)
class Observed(Batch):
    """The data, with whatever else bears on each row's prior."""

    data: Likelihood
    weight: Array = field(default_factory=lambda: np.ones(1))
    """How many units each row stands for."""
    covariates: tuple[Covariate, ...] = ()
    within: Categories | None = None
    repeats: Repeats | None = None
    """How the rows of the input that make each unit differ."""
    kurtosis: Array | None = None
    """The excess kurtosis of each unit's readings, where its data are their variance."""

    @property
    def weights(self) -> Array:
        return per_row(self.weight, self.size)

    def missing(self) -> Mask:
        absent = self.data.missing() | np.isnan(self.weight)
        for covariate in self.covariates:
            if not isinstance(covariate.values, Categories):
                absent = absent | np.isnan(covariate.values)
        return absent

    def informative(self) -> "Observed | None":
        """The rows that tell about the population, if there are any."""
        usable = self.data.usable() & ~self.missing() & (self.weight > 0)
        return self if usable.all() else self.take(np.flatnonzero(usable)) if usable.any() else None
