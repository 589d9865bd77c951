"""The reference test of one value (Bernardo and Rueda 2002)."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np

from bestguess.models.belief import Belief
from bestguess.numerics.arrays import Numbers, floats, quiet

THRESHOLDS = np.log([10, 100, 1000])
"""The values of d from which evidence is called mild, strong and very strong."""

_VERDICTS = np.array(
    [
        "no real evidence against the null",
        "mild evidence against the null",
        "strong evidence against the null",
        "very strong evidence against the null",
        "the null is impossible, given the data",
        "no answer",
    ],
    dtype=object,
)
_SCALE = (
    "d is the expected log likelihood ratio against the null: "
    "2.3 is mild evidence, 4.6 strong and 6.9 very strong."
)
_ALL_REJECTED = "Even the best value has d over 2.3, so the data are too few for that scale."


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """What the data say against a null value. Numbers for one unit, and arrays for many."""

    statistic: Any
    """d: the posterior expected intrinsic discrepancy of the null, for the whole sample."""
    least: Any
    """The least d that any value reaches; about 1/2 in a large sample."""
    impossible: Any
    """Whether the data could not have arisen under the null, whatever d says."""

    @property
    def verdict(self) -> Any:
        """The evidence in plain words."""
        grade = np.searchsorted(THRESHOLDS, self.statistic)
        return _VERDICTS[np.where(self.impossible, 4, np.where(np.isnan(self.statistic), 5, grade))]

    def sentences(self) -> list[str]:
        """The verdict, or how many rows have each, and how to read d."""
        if np.ndim(self.statistic) == 0:
            found = (
                f"{self.verdict.capitalize()}: d = {self.statistic:.4g}, "
                f"and the least for any value is {self.least:.4g}."
            )
        else:
            verdicts = self.verdict
            counts = ((np.count_nonzero(verdicts == each), each) for each in _VERDICTS)
            tally = "; ".join(f"{count:,}: {each}" for count, each in counts if count)
            found = f"Of {verdicts.size:,} tests, {tally}."
        return [found, _SCALE, *([_ALL_REJECTED] if np.any(self.least > THRESHOLDS[0]) else [])]

    def __repr__(self) -> str:
        return "\n".join(textwrap.fill(sentence, 100) for sentence in self.sentences())


@quiet
def test(belief: Belief, null: Numbers, *, scalar: bool | None = None) -> Evidence:
    """Weigh `null`, which has the rows on its last axis.

    `scalar` drops that axis from the answers; by default, where there is one row.
    """
    value = np.atleast_1d(floats(null))
    figures = belief.expected_discrepancy(value), belief.least_discrepancy()
    return evidence_of(*figures, belief.impossible(value), size=belief.size, scalar=scalar)


def evidence_of(*figures: Any, size: int, scalar: bool | None = None) -> Evidence:
    """From the statistic, the least d and what is impossible, with the rows on the last axis."""
    arrays = np.broadcast_arrays(*figures, np.empty(size))[:-1]
    if (arrays[0].shape[-1] == 1) if scalar is None else scalar:
        return Evidence(*(x.item() if x.ndim == 1 else x[..., 0].copy() for x in arrays))
    return Evidence(*(x.copy() for x in arrays))
