"""Files as people and instruments save them."""

from bestguess.tables.reading.files import Piece, pieces, read_table

__all__ = ["Piece", "pieces", "read_table"]
