"""What a table, or the sentences about it, should hold."""

from dataclasses import dataclass

from bestguess.decisions.choices import Stakes
from bestguess.errors import InputError
from bestguess.losses import LossLike
from bestguess.result import checks


@dataclass(frozen=True, kw_only=True)
class Request:
    """The keywords of `Result.table`, checked together before anything is computed."""

    level: float = 0.95
    loss: LossLike | None = None
    kind: str = "equal-tailed"
    threshold: float | None = None
    null: float | None = None
    """Checked by the result, since a joint one takes a pair."""
    lower_is_better: bool = False
    decide: bool = False
    cost_wrong: float = 1.0
    cost_missed: float = 1.0
    cost_by: str = "distance"
    one_more: bool = False
    top: int | None = None
    fdr: float | None = None
    two_sided: bool = False
    ranks: bool = False
    error_rates: bool = False

    def __post_init__(self) -> None:
        checks.share(self.level, "level", 0.95)
        if self.threshold is not None:
            checks.finite(self.threshold, "threshold")
        if self.top is not None:
            checks.whole(self.top, "top")
        if self.fdr is not None:
            checks.share(self.fdr, "fdr", 0.1)
        if self.threshold is None and (self.decides or self.fdr is not None):
            asked = "A decision" if self.decides else "`fdr`"
            raise InputError(f"{asked} needs a `threshold`: the value that a unit has to beat.")
        if self.two_sided and self.fdr is None:
            raise InputError("`two_sided` needs `fdr` and `threshold`: it is a way to select rows.")
        if self.lower_is_better and not (self.threshold is not None or self.top or self.ranks):
            raise InputError("`lower_is_better` needs `threshold`, `top` or `ranks`.")

    @property
    def stakes(self) -> Stakes:
        return checks.stakes(self.cost_wrong, self.cost_missed, self.cost_by, self.lower_is_better)

    @property
    def decides(self) -> bool:
        return self.stakes != Stakes(lower_is_better=self.lower_is_better) or self.decide

    @property
    def selects(self) -> bool:
        return self.top is not None or self.fdr is not None

    @property
    def of_all_rows(self) -> list[str]:
        """The keywords in use whose columns cannot be made from one part of a table."""
        return [name for name in ("top", "fdr", "ranks", "error_rates") if getattr(self, name)]

    @property
    def side(self) -> str:
        return "below" if self.lower_is_better else "above"
