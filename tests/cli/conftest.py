import shlex

import pytest


@pytest.fixture
def bestguess(tmp_path, monkeypatch, run_words):
    """Runs a command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda command: run_words(shlex.split(command))
