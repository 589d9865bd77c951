"""All that `shrink` knows beyond a row itself: one prior, or one for each group."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.composite import stitch
from bestguess.errors import InputError
from bestguess.learning.fit import Family, Options
from bestguess.learning.model import Model, given_model, learn_model
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.learning.pooling import Noise, learn_noise
from bestguess.models.measurements.student import StudentMeasurement
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Indices, quiet
from bestguess.numerics.blocks import one_blas_thread
from bestguess.numerics.caching import cached_property
from bestguess.priors import Flat, Grouped, Pooled, Prior, Trending
from bestguess.priors.base import Subject, describing
from bestguess.priors.families import as_plain


@dataclass(frozen=True, eq=False)
class Population:
    """It holds no rows, so it can be sent to wherever they are."""

    models: Model | Mapping[str, Model]
    noise: Noise | None = None
    given: Prior | None = None
    subject: Subject | None = None
    of_readings: bool = False
    """Whether `noise` is that of one reading, and not of a row's standard error."""
    family: str | None = None
    """The name of the family that was learned."""

    @cached_property
    def prior(self) -> Prior:
        """The prior for a new row."""
        if self.given is not None:
            # Once saved, nothing else would show that it is of logs.
            return describing(self.given, "ratios") if self.subject == "ratios" else self.given
        prior: Any
        if isinstance(self.models, Model):
            prior = describing(self.models.prior(), self.subject)
        else:
            each = {
                label: describing(model.prior(), self.subject)
                for label, model in self.models.items()
            }
            prior = Grouped(each, describes=self.subject)
        if self.noise is None or not self.noise.for_all:
            return prior
        return Pooled(
            prior, self.noise.variance, self.noise.df, self.of_readings, describes=self.subject
        )

    def every_model(self) -> list[Model]:
        return [self.models] if isinstance(self.models, Model) else list(self.models.values())

    def moderated(self, rows: Observed) -> Observed:
        """The rows as the other methods take them: with their estimated errors pooled."""
        return rows if self.noise is None else self.noise.moderated(rows)

    def split(self, rows: Observed) -> Iterator[tuple[Indices, Observed, Model]]:
        """Each group's row numbers, rows and model."""
        if isinstance(self.models, Model):
            yield np.arange(rows.size), rows, self.models
            return
        if rows.within is None:
            raise InputError("The prior differs by group. Give each row's group in `within`.")
        for label, own in rows.within.rows().items():
            yield own, rows.take(own), self.models.get(label, Model())

    def posterior(self, rows: Observed) -> Distribution:
        pieces = [(own, model.posterior(part)) for own, part, model in self.split(rows)]
        return stitch(pieces, rows.size)

    @quiet
    def log_likelihood(self, rows: Observed) -> float:
        if (useful := rows.informative()) is None:
            return 0.0
        parts = self.split(useful)
        return float(
            sum((part.weight * model.log_marginal(part)).sum() for _, part, model in parts)
        )


def given_population(prior: Any, quantity: Quantity) -> Population:
    """The population that a prior of ours, or a SciPy distribution, describes."""
    if isinstance(prior, Pooled):
        inner = given_population(prior.prior, quantity)
        noise = Noise(prior.variance, prior.df)
        return replace(inner, noise=noise, of_readings=prior.of_readings, given=prior)
    if isinstance(prior, Grouped):
        models = {
            label: Model() if isinstance(own, Flat) else given_model(own, quantity)
            for label, own in prior.priors.items()
        }
        return Population(models, given=prior)
    prior = prior if isinstance(prior, Trending) else as_plain(prior)
    return Population(given_model(prior, quantity), given=prior)


@quiet
def learn_population(
    passes: Passes, prior: Family | Population, options: Options, *, pool: bool
) -> Population:
    """Learn what `prior` leaves open. If `pool`, all estimated errors are moderated."""
    student, grouped = passes.total(
        lambda part: (isinstance(part.data, StudentMeasurement), part.within is not None),
        lambda one, _: one,
    ) or (False, False)
    with one_blas_thread():
        noise = prior.noise if isinstance(prior, Population) else None
        if student and noise is None:
            noise = learn_noise(passes, for_all=pool)
        if isinstance(prior, Population):
            return replace(prior, noise=noise)
        if noise is not None:
            passes = passes.changed(noise.moderated)
        passes = passes.changed(Observed.informative)
        if not grouped:
            return Population(learn_model(passes, prior, options), noise, family=prior.name)
        learn = partial(learn_model, family=prior, options=options)
        return Population(passes.per_group(learn), noise, family=prior.name)
