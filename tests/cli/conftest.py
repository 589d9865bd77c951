import io
import shlex
from dataclasses import dataclass

import polars as pl
import pytest

from bestguess.cli import main


@dataclass(frozen=True)
class Run:
    code: int
    output: str
    messages: str

    @property
    def table(self):
        assert self.code == 0, self.messages
        return pl.read_csv(io.StringIO(self.output))


@pytest.fixture
def bestguess(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in an empty folder, with its output going to a pipe."""
    monkeypatch.chdir(tmp_path)

    def run(command):
        code = main(shlex.split(command))
        return Run(code, *capsys.readouterr())

    return run
