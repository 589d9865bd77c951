"""What all priors share."""

import re
from collections.abc import Iterable
from os import PathLike
from typing import Any

import msgspec

from bestguess.errors import InputError


def _spelled(class_name: str) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"-\1", class_name).lower()


class Prior(
    msgspec.Struct, frozen=True, tag_field="family", tag=_spelled, forbid_unknown_fields=True
):
    """A frozen value that prints as the command line writes it."""

    @property
    def family(self) -> str:
        return str(self.__struct_config__.tag)

    def __str__(self) -> str:
        return f"{self.family}({', '.join(map(_written, msgspec.structs.astuple(self)))})"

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


def _written(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return f"[{', '.join(map(_written, value))}]" if isinstance(value, Iterable) else str(value)
