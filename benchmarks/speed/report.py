"""What a report on a million rows adds to the work that it reports."""

import tempfile
from pathlib import Path

import polars as pl

from benchmarks.harness import COMMAND, Row, effects, timed, timed_command
from bestguess import shrink

SIZE = 1_000_000


def rows():
    values, se = effects(SIZE)

    def fit():
        result = shrink.means(values, se=se)
        result.table()
        return result

    fitting, result = timed(fit, repeats=3)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        reporting, _ = timed(lambda: result.report(path), repeats=3)
        page = path.read_bytes()
    assert f"of the {SIZE:,} rows".encode() in page
    assert f"<tr><td>row {result.point().argmax() + 1}<".encode() in page
    yield Row("report, 1,000,000 rows", reporting, "`auto` with intervals", fitting, target=1)
    yield Row("that report's size", len(page) / 1e6, "the limit", 2, target=1, unit="MB")
    yield from _commands(values, se)


def _commands(values, se):
    """Here the report also has to load Matplotlib."""
    with tempfile.TemporaryDirectory() as folder:
        table, out, page = (Path(folder, name) for name in ("in.parquet", "out.parquet", "r.html"))
        pl.DataFrame({"value": values, "se": se}).write_parquet(table)
        command = [COMMAND, "shrink", "means", table, "--value", "value", "--se", "se", "-o", out]
        plain = timed_command(*command, repeats=3, budget=8)
        added = timed_command(*command, "--report", page, repeats=3, budget=8) - plain
    yield Row("what `--report` adds", added, "the command without it", plain, target=1)
