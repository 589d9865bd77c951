"""All that `shrink` knows beyond a row itself: one prior, or one for each group."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.composite import stitch
from bestguess.errors import InputError
from bestguess.learning.auto import cuts
from bestguess.learning.dispersion import Dispersion, learn_dispersion
from bestguess.learning.fit import Family, Options, ramp
from bestguess.learning.kurtosis import Kurtosis, learn_kurtosis
from bestguess.learning.model import Model, given_model, learn_model
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.learning.pooling import Noise, learn_noise
from bestguess.learning.ties import Rounding, learn_rounding
from bestguess.models.quantity import Quantity
from bestguess.models.selection import Rule
from bestguess.numerics.arrays import Indices, floats, quiet
from bestguess.numerics.blocks import one_blas_thread
from bestguess.numerics.caching import cached_property
from bestguess.priors import Flat, Grouped, Overdispersed, Pooled, Prior, Trending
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
    dispersion: Dispersion | None = None
    rounding: Rounding | None = None
    kurtosis: Kurtosis | None = None
    count: float = 0.0
    """The units in the whole table."""
    repeated: bool = False
    """Whether they may have several rows."""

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
        if (noise := self.noise) is not None and noise.for_all:
            figures = (
                noise.variance,
                noise.df,
                self.of_readings,
                noise.variance_function,
                noise.levels,
            )
            prior = Pooled(prior, *figures, describes=self.subject)
        if (dispersion := self.dispersion) is not None:
            variances, weights = dispersion.variances.tolist(), dispersion.weights.tolist()
            prior = Overdispersed(prior, variances, weights, describes=self.subject)
        return prior

    def every_model(self) -> list[Model]:
        return [self.models] if isinstance(self.models, Model) else list(self.models.values())

    def adjusted(self, rows: Observed) -> Observed:
        """The rows as the other methods take them, with what the table says of their noise."""
        rows = rows if self.noise is None else self.noise.moderated(rows)
        rows = rows if self.dispersion is None else self.dispersion.widened(rows)
        rows = rows if self.rounding is None else self.rounding.untied(rows)
        return rows if self.kurtosis is None else self.kurtosis.discounted(rows)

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
    if isinstance(prior, Overdispersed):
        order = np.argsort(prior.variances)
        dispersion = Dispersion(floats(prior.variances)[order], floats(prior.weights)[order])
        return replace(given_population(prior.prior, quantity), dispersion=dispersion, given=prior)
    if isinstance(prior, Pooled):
        inner = given_population(prior.prior, quantity)
        noise = Noise(
            prior.variance,
            prior.df,
            True,
            prior.variance_function,
            prior.levels,
            bool(prior.levels),
        )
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
@one_blas_thread()
def learn_population(
    passes: Passes, prior: Family | Population, options: Options, *, of_readings: bool, untie: bool
) -> Population:
    """Learn what `prior` leaves open. If `untie`, a variance of 0 stands for a small one."""
    count, estimated, grouped, repeated = passes.total(
        lambda part: (
            float(np.nansum(part.weights)),
            part.data.error_df() is not None,
            part.within is not None,
            part.repeats is not None,
        ),
        lambda one, other: (one[0] + other[0], *one[1:]),
    ) or (0.0, False, False, False)
    given = isinstance(prior, Population)
    known = prior if isinstance(prior, Population) else Population(Model(), family=prior.name)
    flexible = isinstance(prior, Family) and not prior.textbook
    # A reading's SD says nothing of a standard error whose number of readings is unknown.
    noise = known.noise if known.of_readings == of_readings else None
    if estimated and noise is None:
        share = _share_to_pool(passes, options, of_readings) if flexible else float(of_readings)
        noise = learn_noise(passes, share=share, of_readings=of_readings)
        if noise is not None and not given:
            noise = replace(noise, bounded=flexible or noise.for_all)
    learned_before = known.given is not None and known.given.describes is not None
    rounding = learn_rounding(passes) if untie else None
    known = replace(
        known,
        noise=noise,
        of_readings=of_readings,
        dispersion=learn_dispersion(passes) if flexible and repeated else known.dispersion,
        # A given prior has an answer of its own where no reading shows the step.
        rounding=None if given and rounding == Rounding(0.0) else rounding,
        kurtosis=learn_kurtosis(passes) if untie and (flexible or learned_before) else None,
        count=count,
        repeated=repeated,
    )
    if isinstance(prior, Population):
        return known
    passes = passes.changed(lambda part: known.adjusted(part).informative())
    learn = partial(learn_model, family=prior, options=options)
    return replace(known, models=passes.per_group(learn) if grouped else learn(passes))


def _share_to_pool(passes: Passes, options: Options, of_readings: bool) -> float:
    """A cut on t keeps small errors, and is sharp only in those that it was applied to."""
    if isinstance(options.kept, Rule):
        return float(options.kept.on == "value")
    rows = passes.changed(Observed.informative)
    if options.kept or of_readings or rows.total(lambda part: part.size) is None:
        return 1.0
    return 1 - float(ramp(cuts.sign_of_customary_cut(rows), 3, 8))
