"""Several tables with the same columns, as one."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from treeflash.support.errors import TreeflashError
from treeflash.tables.columns import columns_like, match_column, source

_BY_COLUMN = ("faults", "twins", "units")


def join_tables(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One under another, with the first one's names. Each row is indexed by its file and its number there."""
    first, *others = tables
    if not others:
        return first
    renamed = [first, *(_named_as(first, table) for table in others)]
    files = [source(table) for table in tables]
    joined = pd.DataFrame({name: _column([table[name] for table in renamed], files) for name in first})
    joined.attrs = first.attrs | {"source": ", ".join(files)}
    for kind in _BY_COLUMN:
        joined.attrs[kind] = {name: what for table in renamed[::-1] for name, what in table.attrs[kind].items()}
    for name in first:
        kinds = {is_numeric_dtype(table[name]): source(table) for table in renamed if table[name].count()}
        if len(kinds) > 1:
            fault = (
                f"Column {name!r} holds numbers in {kinds[True]} and text in {kinds[False]}. Write it alike in both."
            )
            joined.attrs["faults"].setdefault(name, fault)
    return joined


def sources(table: pd.DataFrame) -> list[str]:
    """The files that its rows came from."""
    return list(table.index.unique(0)) if table.index.nlevels > 1 else [source(table)]


def _named_as(first: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    for has, lacks in ((first, table), (table, first)):
        if name := next((name for name in has if not columns_like(lacks, name)), None):
            raise TreeflashError(
                f"{source(has)} has a column {name!r}, and {source(lacks)} has not. Give tables with the same columns."
            )
    names = {match_column(table, name): name for name in first}
    if not len(names) == first.shape[1] == table.shape[1]:
        raise TreeflashError(f"The columns of {source(first)} and {source(table)} do not pair up. Spell them alike.")
    renamed = table.rename(columns=names)
    renamed.attrs = {"source": source(table)} | {
        kind: {names[name]: what for name, what in table.attrs[kind].items()} for kind in _BY_COLUMN
    }
    return renamed


def _column(parts: list[pd.Series], files: list[str]) -> Any:
    cells = pd.concat(parts, keys=files)
    if is_numeric_dtype(cells):
        return cells
    return cells.map(str, na_action="ignore") if cells.dtype == object else cells
