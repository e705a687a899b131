"""The tables that `train` is given, as one."""

import difflib
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from treeflash.support.errors import TreeflashError
from treeflash.support.text import fold
from treeflash.tables import columns_like, join_tables, match_column, source

_FILE_CLASS = "class"
_RECORDED_CLASS = "label"  # as `treeflash record` names it


def refuse_repeats(paths: Sequence[Path]) -> None:
    """A file that is given twice would be tested on itself."""
    seen = set()
    for path in paths:
        if path.resolve() in seen:
            raise TreeflashError(f"{path} is given twice. Give each table once; --test-size 0 marks the training rows.")
        seen.add(path.resolve())


def with_targets(tables: Sequence[pd.DataFrame], targets: Sequence[str]) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The joined table, and its targets. Several tables with no column of answers get one from their files' names."""
    table = join_tables(tables)
    if not targets and columns_like(table, _RECORDED_CLASS):
        return table, (_RECORDED_CLASS,)
    if len(tables) == 1 and not targets:
        raise TreeflashError("Give --target the column to predict, or give a table for each class.")
    if len(tables) == 1 or len(targets) > 1 or (targets and columns_like(table, targets[0])):
        return table, tuple(targets)
    name = targets[0] if targets else _FILE_CLASS
    if targets and difflib.get_close_matches(fold(name), map(fold, table), cutoff=0.75):
        match_column(table, name)  # fails, and names the column that was meant
    if columns_like(table, name):
        raise TreeflashError(f"The tables have a column {name!r}. Give it as --target, or give --target a new name.")
    if len({Path(source(each)).stem for each in tables}) == 1:
        raise TreeflashError("The files have one name, so that cannot be their class. Give --target a column.")
    files = table.index.get_level_values(0)
    table[name] = files.map(lambda file: Path(file).stem)
    table.attrs["file_class"] = name
    return table, (name,)
