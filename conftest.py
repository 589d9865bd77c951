import csv
import io
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import settings

from bestguess.cli import main

os.environ.setdefault("MPLBACKEND", "agg")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@dataclass(frozen=True)
class Run:
    code: int
    output: str
    messages: str

    @property
    def table(self):
        assert self.code == 0, self.messages
        return pl.read_csv(io.StringIO(self.output))

    def row(self, **key):
        return self.table.filter(**key).row(0, named=True)


@pytest.fixture
def run_words(capsys):
    """Runs a command in this process, with its output going to a pipe."""
    return lambda words: Run(main(words), *capsys.readouterr())


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and peers' answers, which is kept beside the project."""
    folder = Path(__file__).parent.parent / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("the reference data in ../shared are not here")
    return folder


@pytest.fixture(scope="session")
def shared_table(shared):
    """Reads a CSV file there, such as "data/woba_2022", as a dictionary of arrays."""

    def numbers(cells):
        try:
            return np.array([float(cell or "nan") for cell in cells])
        except ValueError:
            return np.array(cells)

    def read(name):
        with (shared / f"{name}.csv").open(encoding="utf-8") as file:
            header, *rows = csv.reader(file)
        return dict(zip(header, map(numbers, zip(*rows, strict=True)), strict=True))

    return read
