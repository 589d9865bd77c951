"""The priors that carry their own uncertainty, for all four quantities."""

from bestguess.learning.auto.hierarchical import learn_hierarchical
from bestguess.learning.auto.rivals import learn_default
from bestguess.learning.fit import Family
from bestguess.models.measurements.binomial import BinomialMeasurement
from bestguess.models.measurements.normal import NormalMeasurement
from bestguess.models.measurements.poisson import PoissonMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement

_QUANTITIES = tuple(
    kind.quantity
    for kind in (NormalMeasurement, VarianceMeasurement, BinomialMeasurement, PoissonMeasurement)
)

FAMILIES = (
    Family("auto", _QUANTITIES, learn_default, trend="uncertain", selects=True),
    Family("hierarchical", _QUANTITIES, learn_hierarchical, trend="uncertain"),
)
