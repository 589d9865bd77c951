"""One call of a verb on a table that lies in files."""

import inspect
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from bestguess.errors import InputError
from bestguess.partitioned.answers import Outcome, Writer, Written
from bestguess.partitioned.chunks import Reader
from bestguess.partitioned.destination import destination
from bestguess.partitioned.sources import Name, Source, check_outside, files
from bestguess.partitioned.steps import Solve, Steps
from bestguess.partitioned.whole import read_all
from bestguess.partitioned.workers import Workers, pool_of, progress_bar
from bestguess.result import Result
from bestguess.result.request import Request
from bestguess.shrink.job import Job
from bestguess.tables.forks import check_polars
from bestguess.tables.wanted import KEYS, NUMBERS, OTHERS, Wanted

_READINGS = ("values", "x")


def run(
    verb: Callable[..., Result],
    source: Source,
    output: Name | BinaryIO | None,
    *,
    table: Mapping[str, Any] | None = None,
    executor: Any = None,
    scheduler: str | None = None,
    wanted: Wanted | None = None,
    scratch: Name | None = None,
    chunk_bytes: int = 36 << 20,
    progress: bool | None = None,
    before_writing: Callable[[pl.DataFrame], pl.DataFrame] | None = None,
    **arguments: Any,
) -> Outcome:
    """Run a function of `shrink` or `estimate` on files, a chunk at a time, and write its table.

    `source` is a file, a folder, a pattern or a list. `output` is a folder (`"out/"`, or
    `"out/*.csv"` to choose the format), one file, a binary stream, or None to write nothing.
    `arguments` are the verb's, with names of columns for data, and `table` holds the keywords of
    `Result.table`. The answers are those of the same call in memory.

    The work is done by threads on all cores, by an `executor` (of `concurrent.futures`, or a Dask
    client), or by the Dask cluster at the address `scheduler`. Working files go beside the
    output, or into `scratch` if it is a stream or None. `progress` draws a bar on the standard
    error; by default, if that is a terminal. `before_writing` may change each part of the answers.

    >>> import pathlib, tempfile
    >>> from bestguess import priors, shrink
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name, score in [("a.csv", 125), ("b.csv", 80)]:
    ...         _ = pathlib.Path(folder, name).write_text(f"score\\n{score}\\n")
    ...     prior = priors.Normal(110, 15)
    ...     done = run(shrink.means, folder, None, values="score", se=10, prior=prior)
    >>> done.rows, done.head["best_guess"].round(1).to_list()
    (2, [120.4, 89.2])
    """
    options = {name: value for name, value in (table or {}).items() if name != "polars"}
    request = Request(**options)
    _check(verb, arguments, chunk_bytes)
    check_polars()
    shrinks = verb.__module__.startswith("bestguess.shrink")
    job: Job | None = inspect.unwrap(verb)(**arguments) if shrinks else None
    wanted = wanted or Wanted.of(arguments)
    by = Wanted.of({"by": arguments.get("by")}).keys
    paths = files(source)
    place, versions = destination(output, paths), _versions(paths)
    if isinstance(output, str | os.PathLike):
        check_outside(source, output)

    purpose = next((f"`{name}`" for name in request.of_all_rows), None)
    if place.suffix == ".xlsx":
        purpose = "A workbook"
    elif job is None and not by and _is_one_sample(arguments):
        purpose = "One sample, with no `by`,"

    solve = partial(_solved, verb, arguments)
    with pool_of(executor, scheduler) as pool:
        if not pool.is_local:
            # Workers have working folders of their own, and no share in our temporary one.
            paths, scratch = [path.absolute() for path in paths], scratch or Path.cwd()
        with place.staging(None if scratch is None else Path(scratch)) as folder:
            with progress_bar(sys.stderr.isatty() if progress is None else progress) as report:
                workers = Workers(pool, folder, report)
                writer = Writer(folder, place.suffix, place.repeats_header, before_writing)
                if purpose is not None:
                    work = partial(_at_once, solve, paths, wanted, purpose, options, writer)
                    outcome, parts = workers.once("Working on all rows at once", work)
                else:
                    reader = Reader.of(paths, wanted, chunk_bytes, only_wanted=bool(by))
                    steps = Steps(workers, paths, reader, writer, by, options)
                    if job is None:
                        group, labels = arguments.get("group"), arguments.get("labels")
                        outcome, parts = steps.estimate(solve, group, labels)
                    else:
                        outcome, parts = steps.shrink(job)
                parts = place.assembled(parts, workers)
            for path, before, after in zip(paths, versions, _versions(paths), strict=True):
                if before != after:
                    raise InputError(f"{path} changed during the job. Run it again.")
            place.publish(parts, folder)
    return outcome


def _check(verb: Callable[..., Result], arguments: Mapping[str, Any], chunk_bytes: int) -> None:
    if not getattr(verb, "__module__", "").startswith(("bestguess.shrink", "bestguess.estimate")):
        raise InputError("Give a function of `shrink` or `estimate`, such as shrink.means.")
    if "data" in arguments:
        raise InputError("The rows come from `source`. Leave out `data`.")
    inspect.signature(verb).bind(**arguments)
    for name in (*NUMBERS, *KEYS, *OTHERS):
        value = arguments.get(name)
        listed = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
        if not (
            listed or isinstance(value, str | None) or (name in NUMBERS and isinstance(value, Real))
        ):
            raise InputError(f"The rows are in files, so `{name}` must be the name of a column.")
    if not Wanted.of(arguments).numbers:
        raise InputError("No column of numbers is named. Name those that hold the data.")
    if chunk_bytes < 1:
        raise InputError(f"`chunk_bytes` must be 1 or more, not {chunk_bytes}.")


def _is_one_sample(arguments: Mapping[str, Any]) -> bool:
    """Whether the readings run down one column, and not across several."""
    return any(len(Wanted.of({name: arguments.get(name)}).numbers) == 1 for name in _READINGS)


def _versions(paths: Sequence[Path]) -> list[tuple[int, int]]:
    return [(status.st_size, status.st_mtime_ns) for status in map(os.stat, paths)]


def _solved(verb: Callable[..., Result], arguments: Mapping[str, Any], data: Any) -> Result:
    return verb(**arguments, data=data)


def _at_once(
    solve: Solve,
    paths: Sequence[Path],
    wanted: Wanted,
    purpose: str,
    options: Mapping[str, Any],
    writer: Writer,
) -> Written:
    table = read_all(paths, wanted, purpose=purpose)
    result = solve(table)
    frame = result.table(**options)
    known = replace(
        Outcome.of(result, options),
        sentences=result.sentences(**options),
        warnings=result.warnings,
        prior=result.prior if result.shrinkage else None,
    )
    outcome, parts = writer.write(frame, table, 0, known)
    frame = writer.before_writing(frame) if writer.before_writing else frame
    return outcome.showing(frame, Request(**options)), parts
