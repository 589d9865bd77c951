"""`python -m benchmarks.wide [PATTERN]` times each feature's table, and lists the slowest.

A time marked ~ is scaled up from a tenth of the rows, as the whole would take too long.
"""

import argparse
import re
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import COMMAND, agree, timed, timed_command
from benchmarks.wide.cases import Case, cases, table

# The seconds that a size may be expected to take, were time linear in the rows.
LONGEST = 200
SPELLED = {"values": "value", "variances": "value", "kind": "interval"}
table = cache(table)


def from_arrays(case: Case, size: int, folder: Path) -> tuple[float, pl.DataFrame]:
    def array(name):
        return tuple(map(array, name)) if isinstance(name, tuple) else table(size)[name].to_numpy()

    arrays = {keyword: array(name) for keyword, name in case.columns.items()}
    return _timed(lambda: case.function(**arrays, **case.keywords).table(**case.asked))


def from_frame(case: Case, size: int, folder: Path) -> tuple[float, pl.DataFrame]:
    arguments = case.columns | case.keywords | {"data": table(size)}
    return _timed(lambda: case.function(**arguments).table(**case.asked))


def from_command(case: Case, size: int, folder: Path) -> tuple[float, pl.DataFrame]:
    source, output = folder / f"{size}.parquet", folder / "out.parquet"
    if not source.exists():
        table(size).write_parquet(source)
    words = [COMMAND, *case.name.split(",")[0].replace("_", "-").split(), source, "-o", output]
    for name, value in (case.columns | case.keywords | case.asked).items():
        words.append("--" + SPELLED.get(name, name).replace("_", "-"))
        words += [] if value is True else value if isinstance(value, tuple) else [value]
    return timed_command(*words, repeats=1), pl.read_parquet(output)


def _timed(work):
    return timed(work, repeats=3, budget=0.5)


INTERFACES = {"arrays": from_arrays, "frame": from_frame, "command": from_command}


def measure(case: Case, interfaces: list[str], sizes: list[int], folder: Path) -> dict:
    """Seconds, and whether they are scaled up, for each interface and size."""
    times, last = {}, (0.0, 1)
    for size in sizes:
        rows = size // 10 if last[1] > 1000 and last[0] * size / last[1] > LONGEST else size
        found = {name: INTERFACES[name](case, rows, folder) for name in interfaces}
        guesses = [np.nan_to_num(frame["best_guess"].to_numpy()) for _, frame in found.values()]
        agree(
            np.nan_to_num(guesses, posinf=0), np.nan_to_num(guesses[0], posinf=0), 1e-6, case.name
        )
        times |= {(name, size): (s * size / rows, rows < size) for name, (s, _) in found.items()}
        last = found[interfaces[0]][0], rows
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--sizes", nargs="+", type=int, default=[10, 10_000, 1_000_000])
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    given = parser.parse_args()
    columns = [(name, size) for name in given.through for size in given.sizes]
    largest = given.through[0], given.sizes[-1]
    titles = ["Milliseconds for", *(f"{name}, {size:,}" for name, size in columns), "Ratio"]
    print("|", " | ".join(titles), "|\n| ---" + " | ---:" * (len(titles) - 1), "|")
    seconds, ratios = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for case in cases():
            if case.name in seconds or not re.search(given.pattern, case.name):
                continue
            times = measure(case, given.through, given.sizes, Path(folder))
            seconds[case.name] = times[largest][0]
            if case.nearest and case.nearest.name in seconds:
                ratios[case.name] = seconds[case.name] / seconds[case.nearest.name], case.nearest
            cells = [f"{'~' * times[key][1]}{1000 * times[key][0]:,.0f}" for key in columns]
            ratio = f"{ratios[case.name][0]:.1f}" if case.name in ratios else ""
            print("|", " | ".join([case.name, *cells, ratio]), "|", flush=True)
    print(f"\nThe slowest beside their nearest fast path ({largest[0]}, {largest[1]:,} rows):\n")
    for name in sorted(ratios, key=lambda name: -ratios[name][0])[:10]:
        print(f"- {name}: {ratios[name][0]:.0f} times {ratios[name][1].name}")


main()
