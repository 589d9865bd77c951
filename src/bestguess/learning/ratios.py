"""Finding that the values are ratios, and the errors those of their logs."""

import numpy as np

from bestguess.learning.passes import Passes
from bestguess.learning.summary import summarise
from bestguess.numerics.arrays import Array, per_row

_RATIOS = (
    "The values are positive and lopsided about 1, and their errors suit their logs, as with odds "
    "ratios. If they are ratios, add `ratio`."
)
_CONVINCING = 5.0


def ratio_doubts(passes: Passes) -> tuple[str, ...]:
    summary = summarise(passes, exact_rows=2048)
    value, se = (per_row(each, summary.weight.size) for each in summary.data.working())
    if not (
        summary.data.errors_given()
        and value.min() > 0
        and 0.4 < summary.quantiles(value, 0.5) < 2.5
    ):
        return ()

    def log_likelihood(values: Array, errors: Array) -> float:
        """Under the likeliest of some normal populations."""
        precisions = 1 / (errors**2 + np.geomspace(0.003, 3, 20)[:, None] ** 2)
        means = precisions @ (summary.weight * values) / (precisions @ summary.weight)
        terms = np.log(precisions) - precisions * (values - means[:, None]) ** 2
        return float((terms @ summary.weight).max() / 2)

    logs = np.log(value)
    # Errors that are those of the ratios themselves, or of any amounts, grow with the values.
    tie = np.cov(logs, np.log(se), aweights=summary.weight, ddof=0)
    noisy = summary.quantiles(se, 0.5) ** 2 > tie[0, 0] / 4
    gain = log_likelihood(logs, se) - summary.weight @ logs - log_likelihood(value, se)
    return (_RATIOS,) if gain > _CONVINCING and noisy and tie[0, 1] < 0.25 * tie[0, 0] else ()
