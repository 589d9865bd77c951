"""Passes over a whole column, on all cores. A method of a Polars series uses only one."""

import polars as pl

from bestguess.tables.forks import watched

CELLS = pl.col("cells")
TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
# Below this, starting the other cores takes longer than the pass.
_MANY_ROWS = 50_000


@watched
def for_each(cells: pl.Series, work: pl.Expr) -> pl.Series:
    """An expression in `CELLS`, for each cell."""
    frame = cells.to_frame("cells")
    if len(cells) < _MANY_ROWS:
        return frame.select_seq(work).to_series()
    return frame.lazy().select(work).collect(engine="streaming").to_series()


@watched
def rows_where(cells: pl.Series, condition: pl.Expr) -> pl.Series:
    """
    >>> rows_where(pl.Series(["a", None, "b"]), CELLS == "b").to_list()
    [2]
    """
    return for_each(cells, condition).arg_true()
