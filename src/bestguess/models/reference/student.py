"""A normal mean, or a difference of two with one SD (Bernardo 2007; Bernardo and Pérez 2007).

Under a prior that is flat in the means and in log σ, the posterior is Student's. The discrepancy
of N readings is (N/2) log(1 + z²/N), where z is the error in units of the true standard error.
"""

from dataclasses import dataclass

import numpy as np

from bestguess.distributions.symmetric import Student
from bestguess.models.belief import Belief
from bestguess.numerics.arrays import Array, Numbers, floats, row_count, shared, take
from bestguess.numerics.blocks import map_blocks

_STEP = 0.35


@dataclass(frozen=True, eq=False)
class StudentBelief(Belief):
    posterior: Student
    symmetric = True

    def expected_discrepancy(self, value: Numbers) -> Array:
        t = np.atleast_1d((value - self.posterior.centre) / self.posterior.scale)
        return self._at(t)

    def intrinsic_estimate(self) -> Array:
        return floats(self.posterior.centre)

    def least_discrepancy(self) -> Array:
        return self._at(np.zeros(1))

    def _at(self, t: Array) -> Array:
        given = (t, self.posterior.df, self.observations)
        return map_blocks(lambda rows: _expected(*take(given, rows)), row_count(given), 32)


def _expected(t: Array, df: Array, n: Array) -> Array:
    """E log(1 + X) is the integral of (1 − E exp(−sX)) exp(−s) over log s, and has a formula."""
    largest = np.abs(t[np.isfinite(t)]).max(initial=1.0)
    log_s = np.arange(3.6, -28 - 2 * np.log(largest), -_STEP).reshape(-1, *[1] * t.ndim)
    s = np.exp(log_s)
    tilt = (np.exp(log_s / 2) * t) ** 2 * (2 / (df * (n + 2 * s)))
    log_transform = -(np.log1p(2 * s / n) + df * np.log1p(tilt)) / 2
    d = -n / 2 * _STEP * (np.exp(-s) * np.expm1(log_transform)).sum(axis=0)
    return np.where(np.isinf(t), np.inf, d)


def normal_mean(centre: Array, se: Array, df: Array, n: Array) -> Belief:
    return StudentBelief(Student(centre, se, shared(df)), shared(n))
