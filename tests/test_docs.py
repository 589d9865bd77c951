"""Every example in the manual runs, and prints what the manual says."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tools import reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def run_commands(block):
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for line in block.replace("\\\n", " ").splitlines():
        if line.startswith("bestguess "):
            done = subprocess.run(
                line, shell=True, capture_output=True, env={**os.environ, "PATH": search_path}
            )
            assert done.returncode == 0, f"{line}\n{done.stderr.decode()}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    names = {}
    for kind, block in re.findall(
        r"^```(pycon|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    ):
        if kind == "sh":
            run_commands(block)
        else:
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert runner.run(test, clear_globs=False).failed == 0
            names = test.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "Run `make reference`."
