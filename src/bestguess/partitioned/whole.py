"""All the parts as one table in memory, for what needs every row at once."""

import operator
import os
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from bestguess.errors import InputError
from bestguess.partitioned.chunks import Reader, check_any_rows
from bestguess.partitioned.form import Form
from bestguess.partitioned.origins import gathered
from bestguess.partitioned.sources import Source, files, unpacked_bytes
from bestguess.tables.reading import read_table
from bestguess.tables.table import Table
from bestguess.tables.wanted import Wanted

# Memory at the peak of a job, over that of the cells: the answers and their working arrays.
_WORKING_FACTOR = 6
_PIECE_BYTES = 64 << 20
_USUAL_MEMORY = 8 << 30


def read_all(source: Source, wanted: Wanted, *, purpose: str = "A report or a plot") -> Table:
    """The rows of all parts, to pass as `data=`. If they would not fit, that is said at once."""
    paths = files(source)
    _check_fit(paths, purpose)
    if len(paths) == 1:
        return read_table(paths[0], wanted)
    reader = Reader.of(paths, wanted, _PIECE_BYTES)
    tables = [table for path in paths for piece in reader.pieces(path) for table in piece.batches()]
    check_any_rows(len(tables), paths)
    form = reduce(operator.add, (Form.of(table, wanted) for table in tables))
    return gathered(
        dict(enumerate(tables)), form, [table.origin.file for table in tables], is_part=False
    )


def memory_bytes() -> int:
    """The memory of this machine, or of the container that we run in."""
    if not hasattr(os, "sysconf"):
        return _USUAL_MEMORY
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limit = Path("/sys/fs/cgroup/memory.max")
    allowed = limit.read_text().strip() if limit.exists() else "max"
    return min(memory, int(allowed)) if allowed.isdigit() else memory


def _check_fit(paths: Sequence[Path], purpose: str) -> None:
    needed, memory = _WORKING_FACTOR * sum(map(unpacked_bytes, paths)), memory_bytes()
    if needed > memory:
        raise InputError(
            f"{purpose} needs all rows at once. That would take about {needed / 1e9:,.1f} GB, and "
            f"this machine has {memory / 1e9:,.1f}. Do without it, or use fewer rows."
        )
