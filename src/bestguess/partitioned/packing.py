"""Small things put together into loads of work of about one size."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from bestguess.learning.observed import Categories
from bestguess.numerics.arrays import Indices

Item = TypeVar("Item")

# Each item has a cost of its own, whatever its size: a file to open, or a prior to fit.
_MOST_ITEMS = 64
# A smaller share of a full run is not worth a task.
_MOST_CUTS = 8


def loads(sized: Iterable[tuple[Item, int]], limit: int) -> list[list[Item]]:
    """Runs of items whose sizes add up to at most `limit`, unless one alone is larger.

    >>> loads([("a", 2), ("b", 3), ("c", 9), ("d", 1)], limit=5)
    [['a', 'b'], ['c'], ['d']]
    """
    packed: list[list[Item]] = []
    total = 0
    for item, size in sized:
        if not packed or total + size > limit or len(packed[-1]) == _MOST_ITEMS:
            packed.append([])
            total = 0
        packed[-1].append(item)
        total += size
    return packed


def even_runs(sizes: Sequence[int], limit: int, slots: int) -> Indices:
    """A run for each item. The runs are about equal, and come in full rounds for the `slots`.

    >>> even_runs([4, 4, 4, 4, 4, 4], limit=8, slots=1), even_runs([4] * 8, limit=12, slots=2)
    (array([0, 0, 1, 1, 2, 2]), array([0, 0, 1, 1, 2, 2, 3, 3]))
    """
    total = sum(sizes)
    count = min(slots * math.ceil(total / (limit * slots)), math.ceil(_MOST_CUTS * total / limit))
    middles = np.cumsum(sizes) - np.array(sizes) / 2
    return np.unique(middles * count // total, return_inverse=True)[1]


@dataclass(frozen=True)
class Packing:
    """A bucket for each `within` group. The small ones share the first `shared` buckets."""

    bucket: Mapping[str, int]
    shared: int

    @classmethod
    def of(cls, sizes: Mapping[str, int], limit: int) -> "Packing":
        small = loads(((label, size) for label, size in sizes.items() if size <= limit), limit)
        large = [[label] for label, size in sizes.items() if size > limit]
        buckets = enumerate(small + large)
        return cls({label: number for number, own in buckets for label in own}, len(small))

    def buckets(self, groups: Categories) -> Indices:
        """The bucket of each row."""
        return np.array([self.bucket.get(label, -1) for label in groups.labels])[groups.codes]


def split(buckets: Indices) -> Iterator[tuple[int, Indices]]:
    """Each bucket that has any rows, with those rows in order."""
    # NumPy sorts numbers of 16 bits in linear time.
    order = np.argsort(buckets.astype(np.min_scalar_type(buckets.max())), kind="stable")
    counts = np.bincount(buckets)
    used = np.flatnonzero(counts)
    return zip(used.tolist(), np.split(order, np.cumsum(counts[used])[:-1]), strict=True)
