"""The textbook families, whose fitted prior is treated as known."""

from bestguess.learning.fit import Family
from bestguess.learning.named.bell import learn_normal, learn_student
from bestguess.learning.named.counts import learn_beta, learn_gamma
from bestguess.learning.named.inverse_gamma import learn_inverse_gamma
from bestguess.learning.named.npmle import learn_npmle
from bestguess.learning.named.spiked import POINT_LAPLACE, POINT_NORMAL, SCALE_MIXTURE, UNIMODAL
from bestguess.models.measurements.binomial import BinomialMeasurement
from bestguess.models.measurements.normal import NormalMeasurement
from bestguess.models.measurements.poisson import PoissonMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement

_MEANS = (NormalMeasurement.quantity,)
_PROPORTIONS = (BinomialMeasurement.quantity,)
_RATES = (PoissonMeasurement.quantity,)
_VARIANCES = (VarianceMeasurement.quantity,)

FAMILIES: tuple[Family, ...] = (
    Family("normal", _MEANS, learn_normal),
    Family("student", _MEANS, learn_student),
    *(Family(f.name, _MEANS, f.learn_slab, centred=True) for f in (POINT_NORMAL, POINT_LAPLACE)),
    *(Family(f.name, _MEANS, f.learn_ladder, centred=True) for f in (SCALE_MIXTURE, UNIMODAL)),
    Family("beta", _PROPORTIONS, learn_beta),
    Family("gamma", _RATES, learn_gamma),
    Family("inverse-gamma", _VARIANCES, learn_inverse_gamma, trend="least-squares"),
    Family("npmle", _MEANS + _PROPORTIONS + _RATES, learn_npmle),
)
