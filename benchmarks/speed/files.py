"""Starting the command, and large tables from file to file and from frame to frame."""

import compileall
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import bestguess
from benchmarks.harness import COMMAND, Row, agree, effects, timed, timed_command
from bestguess import priors, shrink

SIZE = 5_000_000
SCHOOLS = Path(__file__).parents[2] / "examples" / "eight_schools.csv"


def rows() -> Iterator[Row]:
    # As after an ordinary install, which an editable one may not have done.
    compileall.compile_dir(Path(bestguess.__file__).parent, quiet=1)
    yield from _start_up()
    values, se = (column.round(6) for column in effects(SIZE))
    frame = pl.DataFrame({"value": values, "se": se})
    frame = frame.select(pl.format("unit{}", pl.row_index()).alias("unit"), pl.all())
    yield from _files(frame)
    yield from _frames(frame)


def _start_up() -> Iterator[Row]:
    small = ["shrink", "means", SCHOOLS, "--value", "estimate", "--se", "se"]
    for work, words, modules in [
        ("`bestguess --help`", ["--help"], "numpy"),
        ("a small file, start to finish", small, "numpy, scipy.special, polars"),
    ]:
        theirs = timed_command(sys.executable, "-c", f"import {modules}")
        yield Row(work, timed_command(COMMAND, *words), f"`import {modules}`", theirs, 1 / 2)


def _files(frame: pl.DataFrame) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.csv"), Path(folder, "out.csv")
        options = ["--value", "value", "--se", "se", "--prior", "normal(0, 1)", "-o", output]
        polars_time = None
        for form, dialect, target in [
            ("commas", {}, 1 / 2),
            ("semicolons and decimal commas", {"separator": ";", "decimal_comma": True}, 1 / 3),
        ]:
            frame.write_csv(source, **dialect)
            ours = timed_command(COMMAND, "shrink", "means", source, *options, budget=15)
            written = pl.read_csv(output, **dialect)
            agree(written["best_guess"], frame["value"] / (1 + frame["se"] ** 2), 1e-12, form)
            polars_time = polars_time or _read_and_write(source, written, output)
            work = f"CSV to CSV, {SIZE:,} rows, {form}, whole process"
            yield Row(work, ours, "Polars: start, read, write", polars_time, target)


def _read_and_write(source: Path, written: pl.DataFrame, output: Path) -> float:
    """What a process would need that only read the input and wrote the output."""
    work = timed(lambda: (pl.read_csv(source), written.write_csv(output)), budget=15)[0]
    return timed_command(sys.executable, "-c", "import polars") + work


def _frames(frame: pl.DataFrame) -> Iterator[Row]:
    prior = priors.Normal(0, 1)
    values, se = frame["value"].to_numpy(), frame["se"].to_numpy()
    theirs, expected = timed(lambda: shrink.means(values, se, prior=prior).table())
    in_pandas = pd.DataFrame({"unit": frame["unit"].to_list(), "value": values, "se": se})
    for name, data in [("Polars", frame), ("pandas", in_pandas)]:
        ours, table = timed(lambda d=data: shrink.means("value", "se", prior=prior, data=d).table())
        agree(np.asarray(table["upper"]), expected["upper"], 1e-15, name)
        yield Row(f"`table()` from a {name} frame, {SIZE:,} rows", ours, "arrays", theirs, 1 / 1.2)
