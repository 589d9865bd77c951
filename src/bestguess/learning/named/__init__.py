"""The textbook families, whose fitted prior is treated as known."""

from bestguess.learning.fit import Family

FAMILIES: tuple[Family, ...] = ()
