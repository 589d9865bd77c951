"""`compare.variance` and `compare.sd`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bestguess.compare.comparison import Comparison
from bestguess.compare.settings import crossed, entrants, setting, single
from bestguess.decisions.points import integrated_loss, loss_for
from bestguess.distributions.gamma import Gamma
from bestguess.errors import InputError
from bestguess.losses import Intrinsic, LossLike, RatioLoss
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Array, per_row, quiet
from bestguess.risk.criteria import Contest, SpreadDiscrepancy
from bestguess.risk.estimators import OF_SD, OF_VARIANCE, Divisor, Recipe, named
from bestguess.risk.sampling import Sampling
from bestguess.risk.simulation import apply, simulate
from bestguess.tables.arguments import Arguments
from bestguess.tables.samples import Samples
from bestguess.tables.text import number

_MOST_SIMULATED_READINGS = 2e9


def _verb(quantity: Quantity, known: dict[str, Recipe], doc: str) -> Callable[..., Comparison]:
    """The two verbs differ only in their quantity and its estimators."""

    @quiet
    def verb(
        values: Any = None,
        *,
        n: Any = None,
        loss: LossLike | None = None,
        estimators: Any = None,
        against: str | float = "unbiased",
        offset: Any = 0.0,
        target_mean: float = 0.0,
        true: float | None = None,
        data: Any = None,
        simulations: int = 50_000,
        rng: Any = 0,
    ) -> Comparison:
        if (values is None) == (n is None):
            raise InputError("Give either readings, or a sample size `n` for the risks alone.")
        sample = None if values is None else _sample(values, data)
        settings = crossed(
            n=setting(n if sample is None else sample.count, "n", least=2, most=1e7, whole=True),
            offset=setting(offset, "offset", least=-1000, most=1000),
        )
        sampling = Sampling(**settings)

        def find(name: Any) -> tuple[str, Divisor]:
            label, recipe = named(name, known)
            return label, recipe(sampling.n)

        if true is None and sample is not None:
            true = (sample.sum_of_squares / (sample.count - 1))[0] ** (1 / quantity.power)
        chosen, (rival_name, rival) = loss_for(quantity, loss), find(against)
        contest = Contest(
            sampling,
            rival,
            SpreadDiscrepancy(quantity.power) if isinstance(chosen, Intrinsic) else chosen,
            quantity.power,
            single(1.0 if true is None else true, "true", least=1e-100),
        )
        study = _Study(
            contest,
            sample,
            single(target_mean, "target_mean"),
            int(single(simulations, "simulations", least=100, most=1e7, whole=True)),
            _seed(rng),
        )
        field = entrants(list(known) if estimators is None else estimators, find)
        figures = {label: study.figures(estimator) for label, estimator in field.items()}
        if all(isinstance(estimator, Divisor) for estimator in field.values()):
            for own in figures.values():
                del own["risk_se"]
        method = study.method(quantity.name, rival_name, list(field.values()))
        return Comparison(settings, figures, str(chosen), method)

    verb.__name__ = verb.__qualname__ = quantity.name.lower()
    verb.__doc__ = doc
    return verb


def _seed(rng: Any) -> int:
    try:
        return int(np.random.default_rng(rng).integers(2**63))
    except (TypeError, ValueError):
        raise InputError(
            f"`rng` must be a whole number from 0, or a NumPy generator; not {rng!r:.60}."
        ) from None


def _sample(values: Any, data: Any) -> Samples:
    inputs = Arguments(data)
    sample = inputs.samples(inputs.column(values, "values", free_length=True))
    if sample.count.size > 1:
        raise InputError("A comparison takes the readings of one sample. Give one column of them.")
    if not sample.sum_of_squares[0] > 0:
        cause = "The readings are equal" if sample.count[0] > 1 else "There are too few readings"
        raise InputError(
            f"{cause}, so they show no spread. Give two or more that differ, or give `n`."
        )
    return sample


@dataclass(frozen=True, eq=False)
class _Study:
    contest: Contest
    sample: Samples | None
    target_mean: float
    simulations: int
    seed: int

    def figures(self, estimator: Divisor | Callable[..., Any]) -> dict[str, Any]:
        contest, size = self.contest, self.contest.sampling.size
        if isinstance(estimator, Divisor):
            record, error = contest.record(estimator), np.full(size, np.nan)
        elif self.simulations * contest.sampling.n.sum() > _MOST_SIMULATED_READINGS:
            raise InputError(
                f"That would simulate over {_MOST_SIMULATED_READINGS:,.0f} readings. "
                "Give fewer `simulations`, or a smaller `n`."
            )
        else:
            record, error = simulate(
                estimator,
                contest,
                target_mean=self.target_mean,
                simulations=self.simulations,
                seed=self.seed,
            )
        figures = {"risk": record.risk, "risk_se": error}
        if self.sample is not None:
            figures = self._on_readings(estimator, self.sample) | figures
        else:
            words = contest.dominance(estimator) if isinstance(estimator, Divisor) else None
            figures["bias"], figures["nearness"] = record.bias, record.nearness
            figures["dominance"] = np.array(words or [None] * size, object)
        note = "does not exist at this n"
        return figures | {
            "note": np.array([note if np.isnan(x) else None for x in record.risk], object)
        }

    def _on_readings(
        self, estimator: Divisor | Callable[..., Any], sample: Samples
    ) -> dict[str, Array]:
        n, squares, power = sample.count, sample.sum_of_squares, self.contest.power
        if isinstance(estimator, Divisor):
            t = np.abs(sample.mean - self.target_mean) * np.sqrt(n / squares)
            estimate = (squares / estimator(t))[:1] ** (1 / power)
        else:
            estimate = apply(estimator, sample.readings[None].copy())
        loss, posterior = (
            self.contest.loss,
            Gamma((n - 1) / 2, (squares / 2) ** (1 / power), -1 / power),
        )
        if (expected := loss.expected(posterior, estimate)) is None:
            expected = integrated_loss(posterior, loss, estimate)
        expected = np.where(np.isnan(estimate), np.nan, expected)
        size = self.contest.sampling.size
        return {"estimate": per_row(estimate, size), "expected_loss": per_row(expected, size)}

    def method(self, quantity: str, rival: str, field: list[Any]) -> list[str]:
        contest = self.contest
        truth = f" when the true {quantity} is {number(contest.true)}"
        scale_free = isinstance(contest.loss, SpreadDiscrepancy | RatioLoss)
        sentences = [
            "The risk is the average loss over repeated samples of normal readings"
            f"{'' if scale_free else truth}."
        ]
        if self.sample is None:
            sentences += [
                f"The bias is the average error{truth}.",
                f"Nearness is the chance of losing less than {rival} on the same sample, ties "
                "counting half.",
                f"An estimator dominates {rival} if its loss is less likely to exceed any given "
                "size.",
            ]
        else:
            sentences.insert(0, "The expected loss is the average given these readings.")
        if any(isinstance(each, Divisor) and np.any(each.reach) for each in field):
            target = "" if self.sample is None else f" of {number(self.target_mean)}"
            sentences.append(
                f"Stein's estimator and its relatives lean on a `target_mean`{target}. "
                "Their risk depends on `offset`, the true mean's distance from it in SDs. They "
                "gain only where that is small, and the default of 0 flatters them."
            )
        if not all(isinstance(each, Divisor) for each in field):
            sentences.append(f"Your own estimators ran on {self.simulations:,} simulated samples.")
        return sentences


variance = _verb(
    Quantity("variance", lower=0.0),
    OF_VARIANCE,
    """Estimators of a normal variance: their exact risk at `n`, and their values on readings.

    With S the sum of squares, `mle` is S/n, `unbiased` S/(n − 1), `mre` and `posterior-mode`
    S/(n + 1), and `posterior-mean` S/(n − 3). The others are `intrinsic`, `stein`, `brown`,
    `brewster-zidek` and `brewster-zidek-entropy` (Bernardo 2006). `estimators` may also hold
    divisors such as `"n-2"` or 4 and, in Python, functions of the readings, whose risk is
    simulated.

    `offset` is the true mean's distance from `target_mean` in SDs, and `true` is the true variance
    (1, or the sample's). Nearness and dominance are `against` one of the named estimators.

    >>> variance(n=2, estimators=["intrinsic", "unbiased"]).table()["risk"].round(3).to_list()
    [0.486, 0.562]
    """,
)

sd = _verb(
    Quantity("SD", lower=0.0, power=2.0),
    OF_SD,
    """Estimators of a normal SD, with the options of `compare.variance`.

    Most are the roots of those of the variance; `unbiased`, `posterior-mean` and `posterior-mode`
    are not. The root of the unbiased variance is `sample-sd`.

    >>> both = sd([10.1, 10.3], estimators=["sample-sd", "unbiased"])
    >>> both.table()["estimate"].round(4).to_list()
    [0.1414, 0.1772]
    """,
)
