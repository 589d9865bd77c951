"""Which files a name stands for, and whether they are too much to hold in memory."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from bestguess.errors import InputError

Name: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = Name | Sequence[Name]

_LARGE_BYTES = 256 << 20
_GZIP_RATIO = 4
BYTES_PER_CELL = 12
_TABLE = re.compile(r"(?i)\.(parquet|pq|xlsx|(csv|tsv|txt|jsonl|ndjson)(\.gz)?)$")


def should_stream(source: Source, output: Name | None = None) -> bool:
    """Whether this is work for `run`: several files, a large one, or a folder to write."""
    first, *others = _names(source)
    if others or _is_pattern(first) or Path(first).is_dir():
        return True
    if output is not None and names_folder(output):
        return True
    return Path(first).is_file() and unpacked_bytes(Path(first)) > _LARGE_BYTES


def names_folder(output: Name) -> bool:
    """Whether an output is written `out/` or `out/*.csv`, or is a folder already."""
    name = os.fspath(output)
    return name.endswith(("/", os.sep)) or Path(name).name.startswith("*.") or Path(name).is_dir()


def is_table(path: Path) -> bool:
    return _TABLE.search(path.name) is not None


def is_parquet(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) == b"PAR1"
    except OSError:  # the reader will say what is wrong with it
        return False


def files(source: Source) -> list[Path]:
    """The parts in order: as they are listed, and by name within a folder or a pattern."""
    found = [path for name in _names(source) for path in _files_of(name)]
    seen: set[Path] = set()
    for path in found:
        if (real := path.resolve()) in seen:
            raise InputError(f"{path} is in the input twice, so its rows would be. Name it once.")
        seen.add(real)
    return found


def check_outside(source: Source, output: Name) -> None:
    """Answers in a folder that is read would be taken for input by the next job."""
    target = Path(output).resolve()
    for folder in filter(Path.is_dir, map(Path, _names(source))):
        if target.is_relative_to(folder.resolve()):
            steps = target.relative_to(folder.resolve()).parts
            if steps and all(step[0] not in "._" for step in steps):
                raise InputError(
                    f"{output} is inside the input folder {folder}, so the next job would read "
                    "the answers as input. Name an output outside it."
                )


def unpacked_bytes(path: Path) -> int:
    """Roughly the memory that a file's cells take."""
    size = path.stat().st_size
    if is_parquet(path):
        import polars as pl

        # Counts and keys pack a hundredfold, so the size on disk says little.
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        try:
            cells: int = scan.select(pl.len()).collect().item() * scan.collect_schema().len()
        except (pl.exceptions.PolarsError, OSError):
            return size
        return max(size, cells * BYTES_PER_CELL)
    return size * _GZIP_RATIO if path.suffix.lower() == ".gz" else size


def _names(source: Source) -> list[str]:
    listed = [source] if isinstance(source, str | os.PathLike) else source
    if not (isinstance(listed, list | tuple) and listed):
        raise InputError("The source must be a file, a folder, a pattern, or a list of them.")
    return [os.fspath(name) for name in listed]


def _is_pattern(name: str) -> bool:
    return glob.escape(name) != name and not Path(name).exists()


def _files_of(name: str) -> list[Path]:
    path = Path(name)
    if path.is_file():
        return [path]
    if path.is_dir():
        found = _in_folder(path)
    elif _is_pattern(name):
        matches = map(Path, glob.glob(name, recursive=True))  # noqa: PTH207 (it may be absolute)
        found = [match for match in matches if not match.is_dir()]
    elif name == "-" or path.exists():
        raise InputError("A pipe cannot be read in parts. Save it to a file first.")
    else:
        raise InputError(f"There is no file {name}. Check its name and folder.")
    # Empty files are markers such as _SUCCESS, or the parts of a writer that got no rows.
    found = [part for part in found if not part.is_file() or part.stat().st_size]
    if not found:
        raise InputError(f"There are no files with rows in {name}. Check the name.")
    return sorted(found, key=_natural_order)


def _in_folder(folder: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error

    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        # By the custom of Spark and Arrow, what starts with . or _ is not data.
        folders[:] = [name for name in folders if name[0] not in "._"]
        found += [Path(parent, name) for name in names if name[0] not in "._"]
    return [path for path in found if is_table(path)] or found


def _natural_order(path: Path) -> list[str | int]:
    """Puts part-2 before part-10."""
    runs = re.split(r"([0-9]+)", str(path))
    return [int(run) if place % 2 else run for place, run in enumerate(runs)]
