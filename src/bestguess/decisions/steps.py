"""Between a transformed quantity and its model's own scale, where decisions are quicker."""

from bestguess.distributions.base import Distribution
from bestguess.distributions.mapped import Mapped
from bestguess.models.belief import Belief, MappedBelief
from bestguess.numerics.arrays import Array


def unmapped(belief: Belief) -> tuple[Belief, list[MappedBelief]]:
    """The belief on its model's own scale, and the steps from there to this one, last first."""
    steps = []
    while isinstance(belief, MappedBelief):
        steps.append(belief)
        belief = belief.source
    return belief, steps


def forwards(steps: list[MappedBelief], values: Array) -> Array:
    for step in reversed(steps):
        values = step.map(values)
    return values


def distribution_after(steps: list[MappedBelief], distribution: Distribution) -> Distribution:
    for step in reversed(steps):
        distribution = Mapped(distribution, step.map)
    return distribution


def backwards(steps: list[MappedBelief], values: Array) -> Array:
    for step in steps:
        values = step.undo(values) if step.map.inverse is None else step.map.inverse(values)
    return values


def reverses(steps: list[MappedBelief]) -> bool:
    return sum(not step.map.increasing for step in steps) % 2 == 1
