"""Tables larger than memory: a hundred million rows, and one worker against two.

It takes several minutes, and 8 GB in the temporary folder. BESTGUESS_SCALE_ROWS sets the size of
the large table; the small one has a tenth of that.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import polars as pl

from benchmarks.harness import COMMAND, Row, agree, effects, peak_megabytes, timed
from bestguess import partitioned, shrink
from bestguess.learning.passes import InMemory
from bestguess.learning.summary import summarise

LARGE = int(os.environ.get("BESTGUESS_SCALE_ROWS", 100_000_000))
SMALL = LARGE // 10
PART = min(SMALL // 2, 1_000_000)
MEANS = {"values": "beta", "se": "se"}


def write_parts(folder, size):
    folder.mkdir()
    for number, start in enumerate(range(0, size, PART)):
        beta, se = effects(min(PART, size - start), seed=number)
        part = pl.DataFrame({"beta": beta, "se": se}).with_row_index("id", start)
        part.write_parquet(folder / f"part-{number}.parquet")
    return folder


def command(parts, output):
    """The seconds and the peak megabytes of the whole command."""
    words = [COMMAND, "shrink", "means", parts, "--value", "beta", "--se", "se", "-o", f"{output}/"]
    return timed(lambda: peak_megabytes(*words), repeats=1)


def check(output, expected):
    found = pl.read_parquet(output)
    for name in ("best_guess", "posterior_sd", "lower", "upper"):
        agree(found[name], expected[name], 1e-6 * expected["se"].to_numpy(), f"{name} in {output}")


@contextmanager
def cluster(folder, workers):
    """A client of a scheduler on loopback, whose workers have one core each."""
    from distributed import Client

    file = folder / f"scheduler-{workers}.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    environment = {**os.environ, "POLARS_MAX_THREADS": "1"}
    with ExitStack() as stack:

        def start(kind, *options):
            words = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *shared, *options]
            process = subprocess.Popen(
                [*words, "--scheduler-file", file], env=environment, stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.terminate)  # a nanny that is killed cannot stop its worker

        start("scheduler", "--port", "0")
        as_in_the_guide = ["--nworkers", str(workers), "--nthreads", "1", "--memory-limit", "2GB"]
        start("worker", *as_in_the_guide, "--local-directory", folder)
        client = stack.enter_context(Client(scheduler_file=str(file), set_as_default=False))
        client.wait_for_workers(workers)
        yield client


def on_cluster(parts, folder, workers, expected):
    output = folder / f"cluster-{workers}"
    with cluster(folder, workers) as client:
        seconds, _ = timed(
            lambda: partitioned.run(shrink.means, parts, f"{output}/", executor=client, **MEANS),
            repeats=2,
            budget=60,
        )
    check(output, expected)
    return seconds


def rows():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = write_parts(folder / "small", SMALL)
        frame = pl.read_parquet(small).sort("id")
        in_memory, result = timed(lambda: shrink.means(**MEANS, data=frame).table(), repeats=1)
        few, many = f"{SMALL:,} rows", f"{LARGE:,} rows"

        small_time, _ = command(small, folder / "small-out")
        check(folder / "small-out", result)
        yield Row(f"{few}, files to files", small_time, "a frame in memory", in_memory)

        one, two = (on_cluster(small, folder, workers, result) for workers in (1, 2))
        yield Row(f"{few} on two one-core workers", two, "one worker", one, target=1.6)
        cost = [1e6 * seconds / SMALL for seconds in (one, 2 * two)]
        yield Row("a row on one worker", cost[0], "core time with two", cost[1], unit="µs")

        measured = shrink.means.__wrapped__(**MEANS).measure(frame).rows
        sizes = [len(pickle.dumps(x)) / 1e6 for x in (summarise(InMemory(measured)), measured)]
        yield Row(f"the summary of {few}", sizes[0], "their two columns", sizes[1], unit="MB")

        seconds, peak = command(write_parts(folder / "large", LARGE), folder / "large-out")
        written = pl.scan_parquet(folder / "large-out").select(pl.col("upper").count()).collect()
        agree(written.item(), LARGE, 0.5, "the number of answers")
        yield Row(f"{many}, peak memory", peak, "2 GB", 2000, target=1, unit="MB")
        cost = [1e6 * seconds / LARGE, 1e6 * small_time / SMALL]
        yield Row(f"a row among {many}", cost[0], f"among {few}", cost[1], target=0.8, unit="µs")
