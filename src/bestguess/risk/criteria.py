"""Risk, bias, Pitman nearness and stochastic domination of estimators of a spread, exactly."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bestguess.losses import Custom, Loss
from bestguess.models.divergences import SCALE
from bestguess.numerics.arrays import Array, Indices, floats, stack, take
from bestguess.numerics.blocks import one_blas_thread
from bestguess.numerics.caching import cached_property
from bestguess.numerics.roots import root_between
from bestguess.risk.estimators import Divisor
from bestguess.risk.sampling import Sampling

# Probabilities that differ by less are taken as equal.
_NEGLIGIBLE = 1e-10


@dataclass(frozen=True)
class SpreadDiscrepancy(Loss):
    """The intrinsic loss of one normal reading (Bernardo 2006, equation 20)."""

    power: float
    name = "intrinsic"

    def __call__(self, guess: Array, truth: Array) -> Array:
        return SCALE.value(floats(guess) ** self.power, floats(truth) ** self.power) / 2


class Record(NamedTuple):
    """How one estimator does in each setting."""

    risk: Array
    bias: Array
    nearness: Array


def nearer(loss: Array, rival: Array) -> Array:
    """1 where the loss is less than the rival's, and a half for a tie."""
    return (loss < rival) + 0.5 * (loss == rival)


@dataclass(frozen=True, eq=False)
class Contest:
    """Estimators of the variance (`power` 1) or the SD (2), each set against one `rival`."""

    sampling: Sampling
    rival: Divisor
    loss: Loss
    power: float
    true: float

    def guess(self, ratio: Array) -> Array:
        """The estimate whose variance is `ratio` times the true one."""
        return self.true * (ratio if self.power == 1 else np.sqrt(ratio))

    def cost(self, ratio: Array) -> Array:
        return self.loss(self.guess(ratio), floats(self.true))

    @one_blas_thread()
    def record(self, divisor: Divisor) -> Record:
        base, rival, squares = divisor.base, self.rival.base, self.sampling.squares
        even = self._even(base, rival)
        risk = squares.expect(lambda s: self.cost(s / base), [base])
        nearness = squares.expect(
            lambda s: nearer(self.cost(s / base), self.cost(s / rival)), [even]
        )
        mean = self.guess(1 / base) * squares.moment(1 / self.power)
        figures = stack(risk, mean, nearness)
        figures += np.where(np.isfinite(figures), self._corrections(divisor, figures), 0.0)
        risk, mean, nearness = np.where(np.isnan(base), np.nan, figures)
        bias = np.where(np.abs(mean - self.true) < 1e-12 * self.true, 0.0, mean - self.true)
        return Record(risk, bias, np.where(np.isnan(rival), np.nan, nearness.round(12)))

    def _even(self, one: Array, other: Array) -> Array:
        """The S at which two divisors lose alike, one too high and the other too low."""
        root = root_between(
            lambda s: self.cost(s / one) - self.cost(s / other), one, other, 1e-13 * one
        )
        return np.where(np.isnan(root), one, root)

    def _corrections(self, divisor: Divisor, figures: Array) -> Array:
        """What the dependence on t adds to the risk, the mean and the nearness."""
        sampling, reach = self.sampling, np.maximum(divisor.reach, self.rival.reach)
        if not reach.any():
            return np.zeros(1)

        def lead(t: Array, rows: Indices | slice = slice(None)) -> Array:
            one, other = take(divisor, rows), take(self.rival, rows)
            return (one.base - other.base) + (one.extra(t) - other.extra(t))

        unit = sampling.n**-0.5
        crossing = root_between(lead, 1e-3 * unit, 10 * unit, 1e-10 * unit)
        rule = sampling.rule(reach, [crossing, divisor.reach, self.rival.reach])
        if not rule.t.size:
            return np.zeros(1)
        base, rival_base = divisor.base[rule.rows], self.rival.base[rule.rows]
        own, ahead = take(divisor, rule.rows)(rule.t), lead(rule.t, rule.rows)
        # Divisors that differ by less than rounding still have an order, and are no tie.
        rival = own - np.sign(ahead) * np.maximum(np.abs(ahead), 1e-7 * own)

        def change(s: Array, node: Indices) -> Array:
            ratios = [s / each[node] for each in (own, base, rival, rival_base)]
            costs = [self.cost(ratio) for ratio in ratios]
            moved = self.guess(ratios[0]) - self.guess(ratios[1])
            wins = nearer(*costs[::2]) - nearer(*costs[1::2])
            # A user's loss may jump. Two jumps close together hide in a difference, not in a sum.
            guide = [sum(costs)] if isinstance(self.loss, Custom) else []
            return np.stack([costs[0] - costs[1], moved, wins, *guide], axis=1)

        kinks = stack(own, base, self._even(own, rival), self._even(base, rival_base))
        risk, mean, _ = np.abs(figures)
        floor = stack(risk, mean, 1.0, risk)[: 3 + isinstance(self.loss, Custom)]
        return sampling.expect(rule, change, kinks, floor)[:3]

    def dominance(self, divisor: Divisor) -> list[str | None]:
        """Whether every size of loss is exceeded less often than by the rival, or more often."""
        gain = self._within(divisor) - self._rival_within
        better, worse = (gain > _NEGLIGIBLE).any(axis=0), (gain < -_NEGLIGIBLE).any(axis=0)
        words = np.array(["equal", "dominates", "dominated", "neither"])[better + 2 * worse]
        known = ~np.isnan(divisor.base + self.rival.base)
        return [str(word) if ok else None for word, ok in zip(words, known, strict=True)]

    @cached_property
    def _level_sets(self) -> tuple[Array, Array]:
        """For many sizes of loss, the least and the greatest ratio that stay within it."""
        steps = np.geomspace(0.02, 30, 22)[:, None] * np.sqrt(2 / (self.sampling.n - 1))
        levels = self.cost(np.exp(np.concatenate([-steps, steps])))
        levels = levels + 1e-12 * np.abs(levels) + 1e-300

        def end(side: float) -> Array:
            # Bounded, as a loss that grows by many powers of ten would stall the search.
            def excess(u: Array) -> Array:
                cost = np.minimum(self.cost(np.exp(side * u)), 1e300)
                return np.nan_to_num((cost - levels) / (np.abs(cost) + np.abs(levels)))

            distance = root_between(excess, 0.0, np.full_like(levels, 100.0), 1e-12)
            return np.exp(side * np.where(np.isnan(distance), np.inf, distance))

        return end(-1), end(1)

    def _within(self, divisor: Divisor) -> Array:
        lower, upper = (self.sampling.cdf(divisor, end) for end in self._level_sets)
        return upper - lower

    @cached_property
    def _rival_within(self) -> Array:
        return self._within(self.rival)
