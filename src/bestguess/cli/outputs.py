"""Where the answers go: files, a pipe, or a terminal."""

import os
import stat
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from itertools import combinations
from pathlib import Path

import polars as pl

from bestguess.atomic import replacing
from bestguess.cli import terminal
from bestguess.cli.call import Call
from bestguess.cli.spelling import respell
from bestguess.errors import InputError
from bestguess.partitioned.sources import check_outside, files, names_folder, should_stream
from bestguess.tables.table import Table
from bestguess.tables.text import counted
from bestguess.tables.writing import format_of, write_csv_file, write_csv_pipe

_DESTINATIONS = ("output", "save_prior", "report", "plot")


def destinations(call: Call) -> dict[str, str]:
    """The files to write, by option. They are checked here, before any work is done."""
    paths = {name: call.options[name] for name in _DESTINATIONS if name in call.options}
    if paths.get("output") == "-":
        del paths["output"]
    for name in {"plot_kind", "unit"} & call.options.keys():
        if "plot" not in paths:
            raise InputError(f"`{name}` needs `plot`, with the name of the picture to write.")
    if "plot" in paths:
        from bestguess import plots

        plots.check_path(paths["plot"])
    if "output" in paths and not (call.files and names_folder(paths["output"])):
        format_of(paths["output"])
    for path in paths.values():
        if not names_folder(path) and not Path(path).parent.is_dir():
            raise InputError(f"Cannot write {path}: its folder does not exist. Create it.")
    for (name, path), (other_name, other) in combinations(paths.items(), 2):
        if Path(path).resolve() == Path(other).resolve():
            raise InputError(f"`{name}` and `{other_name}` both name {path}. Choose two names.")
    _spare_the_inputs(call, list(paths.values()))
    if call.files and "output" in paths:
        check_outside(call.files, paths["output"])
    return paths


def write_all(writers: Mapping[str, Callable[[Path], object]], paths: Mapping[str, str]) -> None:
    """No file takes its place until all of them are complete."""
    with ExitStack() as stack:
        for name, path in paths.items():
            temporary = stack.enter_context(replacing(path))
            try:
                writers[name](temporary)
            except InputError as error:
                raise InputError(str(error).replace(str(temporary), path)) from error


def write_standard_output(frame: pl.DataFrame, source: Table | None) -> int:
    """CSV for a pipe or for `> file`. Returns the number of cells given an apostrophe."""
    sys.stdout.flush()
    output = _status(sys.stdout)
    try:
        if output is not None and stat.S_ISREG(output.st_mode):
            return write_csv_file(frame, sys.stdout.buffer, source)
        write_csv_pipe(frame, sys.stdout.buffer, source)
    except OSError as error:
        # Polars passes on only the text of the system's error.
        if "Broken pipe" in str(error):
            raise BrokenPipeError from error
        raise InputError(f"Cannot write the output: {error}.") from error
    return 0


def with_respelled_notes(frame: pl.DataFrame) -> pl.DataFrame:
    notes = frame.to_series(-1)
    if not notes.name.startswith("note") or notes.null_count() == notes.len():
        return frame
    texts = notes.filter(notes.str.contains("`", literal=True)).unique().to_list()
    if not texts:
        return frame
    return frame.with_columns(notes.replace(texts, [respell(text) for text in texts]))


def tell_of_apostrophes(count: int) -> None:
    if count:
        terminal.tell(
            f"Note: put an apostrophe before the text of {counted(count, 'cell')}, which a "
            "spreadsheet would run as a formula. A pipe, Parquet and JSON Lines keep text exactly."
        )


def _spare_the_inputs(call: Call, paths: Sequence[str]) -> None:
    sources: list[object] = [*call.files, call.keywords.get("prior", "")]
    if "-" in call.files:
        sources.append(sys.stdin)
    elif call.files and should_stream(call.files):
        sources += files(call.files)
    inputs = {_identity(source) for source in sources} - {None}
    for target in [*paths, sys.stdout]:
        if _identity(target) in inputs:
            name = target if isinstance(target, str) else "The standard output"
            raise InputError(f"{name} is the input, which is never replaced. Choose another name.")


def _identity(file: object) -> tuple[int, int] | None:
    """The same for every name of one ordinary file."""
    status = _status(file)
    return (status.st_dev, status.st_ino) if status and stat.S_ISREG(status.st_mode) else None


def _status(file: object) -> os.stat_result | None:
    try:
        return os.stat(file.fileno() if hasattr(file, "fileno") else str(file))  # noqa: PTH116
    except (OSError, ValueError):
        return None
