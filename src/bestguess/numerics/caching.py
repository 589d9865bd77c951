"""`functools.cached_property` without its lock.

Python 3.11 shares one lock among all instances, so threads that work on different blocks would
take turns, or wait for each other for ever.
"""

from typing import TYPE_CHECKING

__all__ = ["cached_property"]

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property:
        def __init__(self, compute):
            self.compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = vars(instance)[self.compute.__name__] = self.compute(instance)
            return value
