"""Timing both sides of a comparison, and running the peers in R."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

COMMAND = str(Path(sys.executable).with_name("bestguess"))
PEERS = Path(os.environ.get("BESTGUESS_PEERS", Path(__file__).parents[1] / ".peers"))


@dataclass(frozen=True)
class Row:
    """Two figures in one unit, lower being better. The ratio is theirs over ours.

    `target` is the least ratio wanted: 100 for "100 times as fast", 0.5 for "at most twice".
    """

    work: str
    ours: float
    against: str
    theirs: float
    target: float | None = None
    unit: str = "s"

    def __str__(self) -> str:
        ratio = self.theirs / self.ours
        verdict = "" if self.target is None else _figure(self.target)
        verdict += " MISSED" if self.target is not None and ratio < self.target else ""
        ours, theirs = (f"{_figure(value)} {self.unit}" for value in (self.ours, self.theirs))
        return (
            f"| {self.work} | {ours} | {self.against} | {theirs} | {_figure(ratio)} | {verdict} |"
        )


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def timed(work: Callable, *, repeats: int = 5, budget: float = 3.0) -> tuple[float, object]:
    """The least wall time of up to `repeats` runs within about `budget` seconds, and the answer."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer


def timed_command(*command: object, repeats: int = 5, budget: float = 5.0) -> float:
    """The least wall time of a whole process."""
    words = list(map(str, command))
    return timed(
        lambda: subprocess.run(words, check=True, capture_output=True),
        repeats=repeats,
        budget=budget,
    )[0]


def peak_megabytes(*command: object) -> float:
    """The peak resident memory of a whole process."""
    # A child starts with its parent's peak, so a small go-between starts it.
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    words = [sys.executable, "-c", measure, *map(str, command)]
    return int(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout) / 1024


def run_r(
    library: str, code: str, *, before: str = "", repeats: int = 1, **arrays: np.ndarray
) -> tuple[float, dict[str, np.ndarray]]:
    """Time `code` in R, where the arrays are vectors. It must end in a list of numeric vectors.

    Loading the library and the data, and running `before`, are not timed.
    """
    rscript = "Rscript" if library == "limma" else PEERS / "bin" / "Rscript"
    with tempfile.TemporaryDirectory() as folder:
        reads = []
        for name, array in arrays.items():
            np.asarray(array, np.float64).tofile(Path(folder, name))
            reads.append(f'{name} <- readBin("{name}", "double", {np.size(array)})')
        script = f"""
            suppressMessages(library({library}))
            {"; ".join(reads)}
            {before}
            seconds <- Inf
            for (attempt in 1:{repeats}) {{
                start <- Sys.time()
                answer <- suppressWarnings({{ {code} }})
                seconds <- min(seconds, as.numeric(Sys.time() - start, units = "secs"))
            }}
            for (name in names(answer)) writeBin(as.double(answer[[name]]), paste0(name, ".out"))
            writeLines(format(seconds, digits = 9), "seconds.json")
        """
        Path(folder, "peer.R").write_text(script)
        # More BLAS threads make the peers slower, not faster.
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        subprocess.run(
            [rscript, "peer.R"], cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL
        )
        answers = {path.stem: np.fromfile(path) for path in Path(folder).glob("*.out")}
        return json.loads(Path(folder, "seconds.json").read_text()), answers


def agree(ours: object, theirs: object, within: object, what: str) -> None:
    """Stop unless both sides gave the same answers."""
    worst = np.max(np.abs(np.asarray(ours) - np.asarray(theirs)) / within)
    if not worst <= 1:
        raise AssertionError(f"{what}: the answers differ by {worst:.3g} times what is allowed")


def effects(size: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Values and errors: 80% zeros and 20% 1.5·t₅, with se = exp(N(0, 0.5²))."""
    rng = np.random.default_rng([seed, size])
    se = np.exp(rng.normal(0, 0.5, size))
    truth = np.where(rng.random(size) < 0.8, 0.0, 1.5 * rng.standard_t(5, size))
    return truth + se * rng.normal(size=size), se
