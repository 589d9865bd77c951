"""The families of priors that can be learned, by name."""

from bestguess.errors import unknown_name
from bestguess.learning import auto, named
from bestguess.learning.fit import Family
from bestguess.models.quantity import Quantity


def families(quantity: Quantity) -> dict[str, Family]:
    every = (*auto.FAMILIES, *named.FAMILIES)
    return {family.name: family for family in every if quantity in family.quantities}


def family_named(name: str, quantity: Quantity) -> Family:
    known = families(quantity)
    if (family := known.get(name.strip().lower().replace("_", "-"))) is None:
        raise unknown_name("prior family", name, known)
    return family
