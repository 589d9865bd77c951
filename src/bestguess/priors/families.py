"""The priors that can be written down, and their conversion to and from distributions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any, TypeAlias

import msgspec
import numpy as np

from bestguess.distributions import beta, flat, gamma, mixture, symmetric
from bestguess.distributions.base import Distribution
from bestguess.distributions.foreign import Foreign
from bestguess.distributions.point import DegenerateNormal, NullPoint, Point
from bestguess.errors import InputError
from bestguess.numerics.arrays import Array, floats
from bestguess.priors.base import Prior

MOST_COMPONENTS = 100_000


class Plain(Prior, frozen=True):
    """A prior that is the same for every row."""

    def components(self) -> Iterator[tuple[float, Distribution]]:
        """Weights that add to 1, each with a distribution whose parameters are numbers."""
        raise NotImplementedError

    def distribution(self) -> mixture.Mixture:
        """The prior with its components batched by family."""
        families: dict[Any, list[tuple[float, Distribution]]] = defaultdict(list)
        for weight, component in self.components():
            if weight > 0:
                kind = component if isinstance(component, Foreign) else type(component)
                kind = Point if isinstance(component, Point) else kind
                families[kind, getattr(component, "power", None)].append((weight, component))
        return mixture.Mixture(tuple(_batched(members) for members in families.values()))


def _batched(members: list[tuple[float, Distribution]]) -> mixture.Part:
    weights, first = floats([weight for weight, _ in members]), members[0][1]
    if isinstance(first, Foreign | flat.Flat):
        return mixture.Part(weights.sum().reshape(1, 1), first)
    columns: dict[str, Any] = {
        field.name: floats([getattr(member, field.name) for _, member in members]).reshape(-1, 1)
        for field in fields(first)
    }
    if isinstance(first, Point):
        values, kinds = np.unique(columns["value"], return_inverse=True)
        return mixture.Part(
            floats(np.bincount(kinds.ravel(), weights))[:, None], type(first)(values[:, None])
        )
    if isinstance(first, gamma.Gamma):
        columns["power"] = first.power
    return mixture.Part(weights[:, None], type(first)(**columns))


class Normal(Plain, frozen=True):
    """A normal population. An SD of 0 makes it a single point.

    >>> print(Normal(110, 15))
    normal(110, 15)
    """

    mean: float
    sd: float

    def __post_init__(self) -> None:
        self._settle("mean")
        self._settle("sd", positive=self._settle("sd") != 0)

    def components(self) -> Iterator[tuple[float, Distribution]]:
        if self.sd:
            yield 1.0, symmetric.Normal(self.mean, self.sd)
        else:
            yield 1.0, DegenerateNormal(floats(self.mean))


class Student(Plain, frozen=True):
    """centre + scale · t, with t Student's on `df` degrees of freedom: heavy tails."""

    df: float
    centre: float = 0.0
    scale: float = 1.0

    def __post_init__(self) -> None:
        self._settle("df", positive=True)
        self._settle("centre")
        self._settle("scale", positive=True)

    def components(self) -> Iterator[tuple[float, Distribution]]:
        yield 1.0, symmetric.Student(self.centre, self.scale, self.df)


class Laplace(Plain, frozen=True):
    """A density proportional to exp(−|x − centre| / scale)."""

    centre: float
    scale: float

    def __post_init__(self) -> None:
        self._settle("centre")
        self._settle("scale", positive=True)

    def components(self) -> Iterator[tuple[float, Distribution]]:
        yield 1.0, symmetric.Laplace(self.centre, self.scale)


class Uniform(Plain, frozen=True):
    """Every value from `lower` to `upper` is as likely as any other."""

    lower: float
    upper: float

    def __post_init__(self) -> None:
        if self._settle("lower") >= self._settle("upper"):
            raise InputError(f"The prior {self} needs its lower end below its upper end.")

    def components(self) -> Iterator[tuple[float, Distribution]]:
        yield 1.0, symmetric.Uniform((self.lower + self.upper) / 2, (self.upper - self.lower) / 2)


class Beta(Plain, frozen=True):
    """For proportions: worth `a` successes and `b` failures, with mean a/(a + b)."""

    a: float
    b: float

    def __post_init__(self) -> None:
        self._settle("a", positive=True)
        self._settle("b", positive=True)

    def components(self) -> Iterator[tuple[float, Distribution]]:
        yield 1.0, beta.Beta(self.a, self.b)


class Gamma(Plain, frozen=True):
    """For rates: worth `shape` events in an exposure of `rate`, with mean shape/rate."""

    shape: float
    rate: float

    def __post_init__(self) -> None:
        self._settle("shape", positive=True)
        self._settle("rate", positive=True)

    def components(self) -> Iterator[tuple[float, Distribution]]:
        yield 1.0, gamma.Gamma(self.shape, 1 / self.rate)


class InverseGamma(Plain, frozen=True):
    """For variances: worth a variance of scale/shape on 2·shape degrees of freedom."""

    shape: float
    scale: float

    def __post_init__(self) -> None:
        self._settle("shape", positive=True)
        self._settle("scale", positive=True)

    def components(self) -> Iterator[tuple[float, Distribution]]:
        yield 1.0, gamma.Gamma(self.shape, self.scale, -1.0)


class Flat(Plain, frozen=True):
    """No preference on the quantity's own scale. The mode is then the maximum-likelihood value."""

    def components(self) -> Iterator[tuple[float, Distribution]]:
        yield 1.0, flat.Flat()


class Null(Plain, frozen=True):
    """No effect: the point mass at 0 in a learned prior. It is the mode only where it is likely."""

    def components(self) -> Iterator[tuple[float, Distribution]]:
        yield 1.0, NullPoint(floats(0.0))


class _Weighted(Plain, frozen=True):
    def _shares(self, members: Sequence[Any], weights: Sequence[float]) -> Array:
        if not 0 < len(members) <= MOST_COMPONENTS or len(weights) != len(members):
            raise InputError(
                f"A {self.family} prior needs 1 to {MOST_COMPONENTS:,} members and a weight for "
                f"each. This has {len(members):,} and {len(weights):,}."
            )
        if min(weights) < 0 or max(weights) == 0:
            raise InputError(f"A {self.family} prior's weights cannot be negative, or all 0.")
        return floats(weights) / sum(weights)


class Discrete(_Weighted, frozen=True):
    """The truth is one of `values`, with chances proportional to `weights`."""

    values: Sequence[float]
    weights: Sequence[float]

    def __post_init__(self) -> None:
        self._shares(self._settle("values", several=True), self._settle("weights", several=True))

    def components(self) -> Iterator[tuple[float, Distribution]]:
        for value, share in zip(self.values, self._shares(self.values, self.weights), strict=True):
            yield share, Point(floats(value))


class Mixture(_Weighted, frozen=True):
    """The truth is drawn from one of `priors`, with chances proportional to `weights`.

    >>> print(Mixture([Normal(0, 0), Normal(0, 2)], [0.9, 0.1]))
    mixture([normal(0, 0), normal(0, 2)], [0.9, 0.1])
    """

    priors: Sequence["Written"]
    weights: Sequence[float]

    def __post_init__(self) -> None:
        listed = isinstance(self.priors, list | tuple)
        members = tuple(map(as_plain, self.priors if listed else [self.priors]))
        if any(isinstance(member, Flat) for member in members):
            raise InputError("A flat prior has no total, so it cannot have a share of a mixture.")
        msgspec.structs.force_setattr(self, "priors", members)
        self._shares(members, self._settle("weights", several=True))

    def components(self) -> Iterator[tuple[float, Distribution]]:
        for prior, share in zip(self.priors, self._shares(self.priors, self.weights), strict=True):
            for weight, component in prior.components():
                yield share * weight, component


class Scipy(Plain, frozen=True):
    """A continuous SciPy distribution. It cannot be saved."""

    frozen: Any

    def __str__(self) -> str:
        return f"SciPy's {getattr(getattr(self.frozen, 'dist', None), 'name', self.frozen)}"

    def components(self) -> Iterator[tuple[float, Distribution]]:
        yield 1.0, Foreign(self.frozen)


Written: TypeAlias = (
    Normal
    | Student
    | Laplace
    | Uniform
    | Beta
    | Gamma
    | InverseGamma
    | Flat
    | Null
    | Discrete
    | Mixture
)


def as_plain(prior: Any) -> Plain:
    """One of our priors as it is, or a SciPy distribution as one of ours."""
    if isinstance(prior, Plain):
        return prior
    if not all(hasattr(prior, method) for method in ("support", "cdf")):
        raise InputError(
            f"A {type(prior).__name__} cannot serve as a prior here. "
            "Give one such as priors.Normal(0, 1), or a SciPy distribution."
        )
    if callable(prior) and not hasattr(prior, "xk"):
        raise InputError("Give the SciPy prior its parameters, as in stats.gamma(2).")
    if np.ndim(middle := prior.median()) or not np.isfinite(middle):
        raise InputError("The SciPy prior needs valid parameters, each a single number.")
    if not (hasattr(prior, "pmf") and prior.pmf(middle) > 0):
        return Scipy(prior)
    if hasattr(listed := getattr(prior, "dist", prior), "xk"):
        return Discrete(listed.xk + (prior.support()[0] - listed.xk[0]), listed.pk)
    first, last = Foreign(prior).ppf(np.array([1e-15, 1 - 1e-15]))
    if not last - first < MOST_COMPONENTS:
        raise InputError(f"A discrete prior can have at most {MOST_COMPONENTS:,} values.")
    values = np.arange(first, last + 1)
    return Discrete(values.tolist(), prior.pmf(values))


def from_distribution(distribution: mixture.Mixture) -> Written:
    """The prior that a learned mixture amounts to."""
    first = distribution.parts[0].components
    if isinstance(first, DegenerateNormal) and distribution.terms == 1:
        return Normal(first.atoms().item(), 0.0)
    priors: list[Written] = []
    weights: list[float] = []
    for part in distribution.parts:
        kept = np.flatnonzero(part.weight[:, 0] > 0)
        if isinstance(part.components, Point) and kept.size:
            shares = part.weight[kept, 0]
            values = part.components.atoms()[kept, 0]
            points = Discrete(values.tolist(), (shares / shares.sum()).tolist())
            priors.append(Null() if isinstance(part.components, NullPoint) else points)
            weights.append(shares.sum())
            continue
        priors += [_prior_of(mixture.member(part.components, index)) for index in kept.tolist()]
        weights += part.weight[kept, 0].tolist()
    return priors[0] if len(priors) == 1 else Mixture(priors, weights)


def _prior_of(component: Distribution) -> Written:
    one: Any = component.with_arrays(lambda parameter: parameter.item())
    match component:
        case symmetric.Normal():
            return Normal(one.centre, one.scale)
        case symmetric.Student():
            return Student(one.df, one.centre, one.scale)
        case symmetric.Laplace():
            return Laplace(one.centre, one.scale)
        case symmetric.Uniform():
            return Uniform(*one.support())
        case beta.Beta():
            return Beta(one.a, one.b)
        case gamma.Gamma(power=1):
            return Gamma(one.shape, 1 / one.scale)
        case gamma.Gamma(power=-1):
            return InverseGamma(one.shape, one.scale)
    assert isinstance(component, flat.Flat)
    return Flat()
