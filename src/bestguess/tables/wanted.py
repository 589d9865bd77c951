"""What the user has said about a file."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Wanted:
    """The columns in use. Their names find the header, and with it the separator."""

    numbers: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    """Columns of numbers or of categories, such as covariates."""
    counts: tuple[str, ...] = ()
    """Those of `numbers` that are whole, so that 1,234 can be read only one way."""
    decimal: str | None = None
    sheet: str | None = None
    totals: Literal["keep", "drop"] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return self.numbers + self.keys + self.others
