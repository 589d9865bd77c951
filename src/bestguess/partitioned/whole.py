"""All the parts as one table in memory, for what needs every row at once."""

import operator
from functools import reduce

from bestguess.partitioned.chunks import Reader, check_any_rows
from bestguess.partitioned.form import Form
from bestguess.partitioned.memory import check_fit
from bestguess.partitioned.origins import gathered
from bestguess.partitioned.sources import Source, files, unpacked_bytes
from bestguess.tables.reading import read_table
from bestguess.tables.table import Table
from bestguess.tables.wanted import Wanted

# Memory at the peak of a job, over that of the cells: the answers and their working arrays.
_WORKING_FACTOR = 6
_CHUNK_BYTES = 128 << 20


def read_all(source: Source, wanted: Wanted, *, purpose: str = "A report or a plot") -> Table:
    """The rows of all parts, to pass as `data=`. If they would not fit, that is said at once."""
    paths = files(source)
    needed = _WORKING_FACTOR * sum(map(unpacked_bytes, paths))
    check_fit(needed, f"{purpose} needs all rows", "Do without it, or use fewer rows.")
    if len(paths) == 1:
        return read_table(paths[0], wanted)
    reader = Reader.of(paths, wanted, _CHUNK_BYTES)
    tables = [table for path in paths for piece in reader.pieces(path) for table in piece.batches()]
    check_any_rows(len(tables), paths)
    form = reduce(operator.add, (Form.of(table, wanted) for table in tables))
    return gathered(
        dict(enumerate(tables)), form, [table.origin.file for table in tables], is_part=False
    )
