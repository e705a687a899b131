"""Tables of readings, as people save them."""

from treeflash.tables.columns import columns_like, find_column, match_column, place, source
from treeflash.tables.joining import join_tables
from treeflash.tables.reading import read_table, skipped_lines
from treeflash.tables.rows import taken_by_position, to_numbers, to_rows, to_unrounded, unknown_code
from treeflash.tables.values.labels import label_positions, one_spelling, spelled_as

__all__ = [
    "columns_like",
    "find_column",
    "join_tables",
    "label_positions",
    "match_column",
    "one_spelling",
    "place",
    "read_table",
    "skipped_lines",
    "source",
    "spelled_as",
    "taken_by_position",
    "to_numbers",
    "to_rows",
    "to_unrounded",
    "unknown_code",
]
