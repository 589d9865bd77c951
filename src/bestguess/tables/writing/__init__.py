"""Output that people and programs can use, written whole or not at all."""

from bestguess.tables.writing.files import (
    format_of,
    join_files,
    write_csv_file,
    write_csv_pipe,
    write_table,
)

__all__ = ["format_of", "join_files", "write_csv_file", "write_csv_pipe", "write_table"]
