"""A normal mean and SD, estimated as one pair."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn

import numpy as np

from bestguess.decisions import points
from bestguess.decisions.evidence import Evidence, evidence_of
from bestguess.errors import InputError
from bestguess.estimate import doubts
from bestguess.estimate.answers import answer, sift, verb
from bestguess.estimate.normal import MEAN, NORMAL, SD, mean_statistics
from bestguess.estimate.readings import one_sample, pair, sample_layout
from bestguess.losses import Intrinsic, LossLike
from bestguess.models.reference.joint import JointBelief
from bestguess.models.reference.scale import normal_sd
from bestguess.models.reference.student import normal_mean
from bestguess.numerics.arrays import Array, quiet
from bestguess.numerics.caching import cached_property
from bestguess.result import Result, checks
from bestguess.result.answers import Answers
from bestguess.result.posterior import answer as shaped
from bestguess.result.posterior import by_row
from bestguess.result.request import Request
from bestguess.result.sentences import of_evidence
from bestguess.tables.arguments import Arguments
from bestguess.tables.text import percent, with_interval

# Decisions and `fdr` need a threshold, and so are refused with it.
_OF_ONE_QUANTITY = ("threshold", "one_more", "top", "ranks", "error_rates")


@dataclass(frozen=True)
class Region:
    """The pairs whose d is at most `threshold`. `mean` and `sd` are the intervals that bound it."""

    threshold: Any
    mean: tuple[Any, Any]
    sd: tuple[Any, Any]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MeanAndSd(Result):
    """A result whose values are pairs (mean, SD). `mean` and `sd` are the results for each alone.

    In its table the usual columns are those of the mean, and those of the SD start with `sd_`.
    """

    mean: Result
    sd: Result
    joint: JointBelief

    def point(self, loss: LossLike | None = None) -> tuple[Any, Any]:
        """(mean, SD). Any loss but the intrinsic one applies to each by itself."""
        if not self._is_intrinsic(loss):
            return self.mean.point(loss), self.sd.point(loss)
        return self.mean.point(), shaped(self.layout, self.joint.best_sd)

    def interval(self, level: float = 0.95, kind: str = "equal-tailed") -> tuple[Any, Any]:
        """(lower, upper), each a pair (mean, SD). The intrinsic kind bounds the joint `region`."""
        if kind == "intrinsic":
            mean, sd = (region := self.region(level)).mean, region.sd
        else:
            mean, sd = self.mean.interval(level, kind), self.sd.interval(level, kind)
        return (mean[0], sd[0]), (mean[1], sd[1])

    @quiet
    def region(self, level: float = 0.95) -> Region:
        """The pairs of least expected loss that hold `level` of the joint posterior."""
        found = self.joint.region(checks.share(level, "level", 0.95))
        threshold, *ends = (shaped(self.layout, each.copy) for each in found)
        return Region(threshold, (ends[0], ends[1]), (ends[2], ends[3]))

    @quiet
    def test(self, null: Any) -> Evidence:
        """The reference test of a pair (mean, SD)."""
        return _evidence(self.joint, *self._pair(null, "null"), scalar=self.layout.scalar)

    @quiet
    def expected_loss(self, value: Any, loss: LossLike | None = None) -> Any:
        """Of a pair (mean, SD): if intrinsic, one number for each observation; else a pair."""
        if not self._is_intrinsic(loss):
            mean, sd = pair(value, "value", shared=False)
            return self.mean.expected_loss(mean, loss), self.sd.expected_loss(sd, loss)
        whole = self.joint.expected_discrepancy(*self._pair(value, "value"))
        return shaped(self.layout, lambda: whole / self.joint.n)

    def asked(self, rows: Any = None, **options: Any) -> Answers:
        null = options.pop("null", None)
        plain = super().asked(rows, **options)
        for name in _OF_ONE_QUANTITY:
            if getattr(plain.request, name) != getattr(Request, name):
                raise InputError(
                    f"`{name}` is for one quantity. Use `estimate.mean` or `estimate.sd`."
                )
        nulls = None if null is None else self._pair(null, "null")
        return _JointAnswers(self, plain.request, plain.rows, nulls=nulls)

    def findings(self, **options: Any) -> list[str]:
        asked = self.asked(**options)
        assert isinstance(asked, _JointAnswers)
        return asked.findings()

    def _of_one_quantity(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise InputError("That is for one quantity. Ask it of the result's `.mean` or `.sd`.")

    transform = prob_above = prob_below = summary = value_of_measurement = _of_one_quantity
    decide = select = total = ranks = prob_top = prob_beats = _of_one_quantity
    false_sign_rate = s_values = null_probability = q_values = _of_one_quantity
    posterior = property(_of_one_quantity)

    def _is_intrinsic(self, loss: LossLike | None) -> bool:
        return isinstance(points.loss_for(MEAN, loss), Intrinsic)

    def _pair(self, value: Any, name: str) -> tuple[Array, Array]:
        if np.isscalar(value):
            raise InputError(
                f"`{name}` must be a pair: a mean and an SD. "
                "For one alone, use `estimate.mean` or `estimate.sd`."
            )
        mean, sd = (by_row(self.layout, each) for each in pair(value, name, shared=False))
        if (sd <= 0).any():
            raise InputError(f"The SD in `{name}` must be above 0.")
        return mean, sd


@dataclass(frozen=True, eq=False)
class _JointAnswers(Answers):
    result: MeanAndSd
    nulls: tuple[Array, Array] | None = field(default=None, kw_only=True)

    @cached_property
    def joint(self) -> JointBelief:
        return self._own(self.result.joint)

    @cached_property
    def _bounds(self) -> Array:
        return self.joint.region(self.request.level)

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        if self.request.kind == "intrinsic":
            return self._bounds[1], self._bounds[2]
        return Answers(self.result.mean, self.request, self.rows).ends

    @cached_property
    def of_sd(self) -> dict[str, Array]:
        alone = Answers(self.result.sd, self.request, self.rows)
        lower, upper = self._bounds[3:] if self.request.kind == "intrinsic" else alone.ends
        guess = self.joint.best_sd() if isinstance(self.loss, Intrinsic) else alone.guess
        return {"sd_best_guess": guess, "sd_lower": lower, "sd_upper": upper}

    @cached_property
    def evidence(self) -> Evidence:
        assert self.nulls is not None
        return _evidence(self.joint, *self._own(self.nulls))

    @quiet
    def columns(self) -> dict[str, Any]:
        added = super().columns()
        notes = added.pop("note")
        added |= self.of_sd
        if self.request.kind == "intrinsic":
            added["region_threshold"] = self._bounds[0]
        if self.nulls is not None:
            added |= self._test_columns()
        return {**added, "note": notes}

    @quiet
    def findings(self) -> list[str]:
        said = [] if self.nulls is None else of_evidence(self.evidence)
        if self.size > 1 or np.isnan(self.ends[0]).all():
            return said
        mean, sd = (
            with_interval(*(x.item() for x in figures))
            for figures in ((self.guess, *self.ends), self.of_sd.values())
        )
        level = percent(self.request.level)
        holds = f"Each interval holds {level} of the probability by itself."
        if self.request.kind == "intrinsic":
            holds = f"The intervals bound a region of pairs that holds {level} of the probability."
        return [f"The best guess is a mean of {mean} and an SD of {sd}.", holds, *said]


def _evidence(joint: JointBelief, mean: Array, sd: Array, scalar: bool | None = None) -> Evidence:
    figures = joint.expected_discrepancy(mean, sd), joint.least_discrepancy(), False
    return evidence_of(*figures, size=joint.size, scalar=scalar)


@verb
def mean_and_sd(
    values: Any = None,
    *,
    data: Any = None,
    by: Any = None,
    sample_mean: Any = None,
    sample_sd: Any = None,
    n: Any = None,
) -> MeanAndSd:
    """The mean and SD of normal readings together: the pair that best stands for their source.

    The prior is 1/σ. The mean is the sample's, and the SD is a little larger than that of `sd`, as
    it also allows for the error in the mean (Bernardo 2007). `sample_mean`, `sample_sd` and `n`
    may stand in for the readings.

    >>> [round(x, 4) for x in mean_and_sd([10.1, 10.3, 9.8, 10.0, 10.4]).point()]
    [10.12, 0.2835]
    """
    inputs = Arguments(data, by=by)
    sample = one_sample(inputs, values, sample_mean, sample_sd, n)
    layout, remarks = sample_layout(inputs, sample), [*sample.gaps(), *doubts.outliers(sample)]
    mean = answer(MEAN, layout, normal_mean, mean_statistics(sample), remarks, [NORMAL])
    sd = answer(SD, layout, normal_sd, (sample.squares, sample.df, sample.n), remarks, [NORMAL])
    answered, _ = sift(layout, remarks)
    figures = (np.where(answered, x, np.nan) for x in (sample.mean, sample.squares, sample.n))
    method = [NORMAL, "The first columns are about the mean, and those named sd_ about the SD."]
    return MeanAndSd(
        belief=mean.belief,
        quantity=MEAN,
        layout=layout,
        notes=mean.notes,
        method=partial(list, method),
        mean=mean,
        sd=sd,
        joint=JointBelief(*figures),
    )
