"""What the user has said about a file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

# The keywords of the verbs that can name columns.
COUNTS = ("successes", "trials", "count", "counts", "n")
NUMBERS = (
    *COUNTS,
    *("values", "variances", "x", "y", "se", "df", "lower", "upper", "p_value", "t", "weights"),
    *("exposure", "exposures", "sample_mean", "sample_sd", "known_mean"),
    *("sample_maximum", "sample_correlation", "total_time", "censored"),
)
KEYS = ("by", "within", "group")
OTHERS = ("covariates",)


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
    blank_keys: Literal["fill", "missing"] | None = None

    @classmethod
    def of(cls, keywords: Mapping[str, Any], **settings: Any) -> "Wanted":
        """The columns that the keywords of a verb name.

        >>> Wanted.of({"values": ["a", "b"], "se": 2.0, "by": "lot", "prior": "auto"}).names
        ('a', 'b', 'lot')
        """

        def named(role: tuple[str, ...]) -> tuple[str, ...]:
            given = (value for keyword, value in keywords.items() if keyword in role)
            listed = (value if isinstance(value, list | tuple) else [value] for value in given)
            return tuple(item for items in listed for item in items if isinstance(item, str))

        return cls(named(NUMBERS), named(KEYS), named(OTHERS), named(COUNTS), **settings)

    @property
    def names(self) -> tuple[str, ...]:
        return self.numbers + self.keys + self.others
