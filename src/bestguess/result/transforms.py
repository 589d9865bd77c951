"""A user's function of the quantity, made safe for arrays and checked to be one-to-one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from bestguess.distributions.mapped import Map
from bestguess.errors import InputError
from bestguess.models.belief import Belief, MappedBelief
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Array, floats, per_row, quiet, take

# The function must hold wherever a posterior has more than about a millionth of its mass.
_SHARES = special.ndtr(np.linspace(-4.75, 4.75, 39))[:, None]
_PROBED_ROWS = 64


@dataclass(frozen=True)
class _Elementwise:
    """A function of one number, such as `math.log`, for arrays."""

    function: Callable[[float], Any]

    def __call__(self, values: Array) -> Array:
        return floats([self._one(x) for x in values.ravel().tolist()]).reshape(values.shape)

    def _one(self, value: float) -> float:
        try:
            return float(self.function(value))
        except (ArithmeticError, ValueError, TypeError):
            return math.nan


@dataclass(frozen=True)
class _Continued:
    """Where the function gives no number, far out in a tail, it keeps its last value."""

    function: Callable[[Array], Any]
    inputs: tuple[float, float]
    outputs: tuple[float, float]

    @quiet
    def __call__(self, values: Array) -> Array:
        mapped = floats(self.function(values))
        for side, edge, last in zip((-1, 1), self.inputs, self.outputs, strict=True):
            onward = (mapped - last) * side * np.sign(self.outputs[1] - self.outputs[0]) >= 0
            mapped = np.where((side * (values - edge) > 0) & ~onward, last, mapped)
        return mapped


@quiet
def transformed(belief: Belief, quantity: Quantity, function: Any) -> tuple[Belief, Quantity]:
    if not callable(function):
        raise InputError(f"`transform` takes a function, such as numpy.log; not {function!r:.80}.")
    inputs = _probes(belief)
    function = _for_arrays(function, inputs)
    outputs = floats(function(inputs))
    if (undefined := np.isnan(outputs)).any():
        raise InputError(
            f"The function gives no number at {inputs[undefined][undefined.sum() // 2]:.4g}, which "
            f"the {quantity.name} may be. Use a function that is defined wherever it may lie."
        )
    steps = np.nan_to_num(np.diff(outputs))
    steps[np.abs(steps) <= 1e-14 * np.nan_to_num(np.abs(outputs[1:]), posinf=0)] = 0
    rising, falling = (steps > 0).any(), (steps < 0).any()
    if inputs.size > 1 and (rising == falling or (steps == 0).mean() > 0.4):
        raise InputError(
            f"The function is not one-to-one from {inputs[0]:.4g} to {inputs[-1]:.4g}, where the "
            f"{quantity.name} may lie. Use one that only rises or only falls there."
        )
    edges = (inputs[0], inputs[-1]), (outputs[0], outputs[-1])
    mapping = Map(_Continued(function, *edges), increasing=not falling)
    limits = floats([quantity.lower, quantity.upper])
    order = slice(None, None, -1 if falling else 1)
    ends = np.where(np.isnan(function(limits)), floats([-np.inf, np.inf])[order], mapping(limits))
    lower, upper = ends[order].tolist()
    name = f"function of the {quantity.name}"
    return MappedBelief.of(belief, mapping), Quantity(name, lower, upper, quantity.default_loss)


def _probes(belief: Belief) -> Array:
    """Sorted values that span the posteriors, from rows at all levels."""
    posterior = belief.posterior
    if posterior.size > _PROBED_ROWS:
        medians = posterior.ppf(0.5)
        order = np.argsort(medians)[: max(np.count_nonzero(~np.isnan(medians)), 1)]
        places = np.linspace(0, order.size - 1, _PROBED_ROWS).astype(np.intp)
        posterior = take(posterior, np.unique(order[places]))
    values = posterior.ppf(per_row(_SHARES, 1))
    if not (finite := np.isfinite(values)).any():
        raise InputError("No row has an answer, so there is nothing to transform.")
    return np.unique(values[finite])


def _for_arrays(function: Callable[[Any], Any], inputs: Array) -> Callable[[Array], Any]:
    trial = np.resize(inputs, (2, 3))
    try:
        if floats(function(trial)).shape == trial.shape:
            return function
    except (TypeError, ValueError):
        pass
    return _Elementwise(function)
