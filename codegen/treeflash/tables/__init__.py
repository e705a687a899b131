"""Tables of readings, as people save them."""

from treeflash.tables.columns import find_column, fold, match_column, place
from treeflash.tables.reading import read_table
from treeflash.tables.rows import label_positions, to_rows

__all__ = ["find_column", "fold", "label_positions", "match_column", "place", "read_table", "to_rows"]
