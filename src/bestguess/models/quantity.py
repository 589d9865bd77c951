"""What is being estimated."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Quantity:
    name: str
    lower: float = -math.inf
    upper: float = math.inf
    default_loss: str = "intrinsic"
    power: float = 1.0
    """Losses on a ratio raise it to this power: 2 for an SD, so that they compare variances."""
