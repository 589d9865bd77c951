"""What all priors share."""

import re
from collections.abc import Iterable
from os import PathLike
from typing import Any, Literal, TypeAlias, TypeVar

import msgspec

from bestguess.errors import InputError

Subject: TypeAlias = Literal["means", "ratios", "proportions", "rates", "variances"]


def _spelled(class_name: str) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"-\1", class_name).lower()


class Prior(
    msgspec.Struct,
    frozen=True,
    kw_only=True,
    tag_field="family",
    tag=_spelled,
    forbid_unknown_fields=True,
    omit_defaults=True,
    repr_omit_defaults=True,
):
    """A frozen value that prints as the command line writes it.

    A learned one `describes` means, ratios, proportions, rates or variances, and is refused where
    its scale would be mistaken.
    """

    describes: Subject | None = None

    @property
    def family(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def effects(self) -> dict[str, Any]:
        """By covariate: a number's slope in its own unit, or the effect of each category.

        They are on the log scale for ratios, rates and variances, and the logit for proportions.
        A spline has no one slope, and is left out. With `within`, each group has such a dict.
        """
        return {}

    def __str__(self) -> str:
        values = (getattr(self, name) for name in parameters(type(self)))
        return f"{self.family}({', '.join(map(_written, values))})"

    def save(self, path: str | PathLike[str]) -> None:
        """Write a small JSON file that `priors.load` reads. It holds none of the rows."""
        from bestguess.priors.storage import save

        save(self, path)

    def _settle(self, name: str, *, positive: bool = False, several: bool = False) -> Any:
        """Check a field, and keep it as plain floats whatever kind of number came in."""
        given = getattr(self, name)
        try:
            numbers = tuple(map(float, given if several else [given]))
        except (TypeError, ValueError, OverflowError):
            wanted = "a list of numbers" if several else "one number"
            raise InputError(f"The {self.family} prior's {name} must be {wanted}.") from None
        for number in numbers:
            if not (1e-150 if positive else -1e150) <= number <= 1e150:
                wanted = "positive and finite" if positive else "finite"
                raise InputError(
                    f"The {self.family} prior's {name} must be {wanted}, not {number}."
                )
        settled = numbers if several else numbers[0]
        msgspec.structs.force_setattr(self, name, settled)
        return settled


Kind = TypeVar("Kind", bound=Prior)


def parameters(family: type[Prior]) -> list[str]:
    return [name for name in family.__struct_fields__ if name not in Prior.__struct_fields__]


def describing(prior: Kind, subject: Subject | None) -> Kind:
    return msgspec.structs.replace(prior, describes=subject)


def _written(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return f"[{', '.join(map(_written, value))}]" if isinstance(value, Iterable) else str(value)
