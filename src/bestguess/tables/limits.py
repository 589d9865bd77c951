"""Limits on files, each set above real use. docs/input-output.md states them."""

COLUMNS = 16_384
CELL_LENGTH = 100_000
TITLE_ROWS = 1_000

GZIP_FREE_BYTES = 256 << 20
GZIP_RATIO = 100
"""Past its free bytes, a gzip file may unpack to this many times its size."""

WORKBOOK_BYTES = 1 << 30
WORKBOOK_CELLS = 50_000_000
ODS_FREE_CELLS = 5_000_000
ODS_RATIO = 100
"""Past its free cells, an ods workbook may span this many times the cells that it spells out."""

# What Excel can hold.
SHEET_ROWS = 1_048_575
SHEET_CELL_LENGTH = 32_767
