"""Chooses the split that tests a model as the board will: on readings unlike those that it learnt from."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treeflash.support.errors import TreeflashError
from treeflash.tables import find_column, one_spelling, place
from treeflash.training.settings import Settings, SplitKind
from treeflash.training.splitting.duplicates import copies
from treeflash.training.splitting.split import Positions, Split
from treeflash.training.splitting.time_series import clock_order, sign_of_recording

_FILES_TO_SPARE = 3  # with fewer, a whole file is too much to keep from training
_SORTED_BY_TENS = 10
_FOLLOWS = 0.95  # the correlation of a reading's ranks with the target's


def choose_split(
    table: pd.DataFrame,
    rows: pd.DataFrame,
    answers: NDArray[Any],
    has_classes: bool,
    settings: Settings,
    clocks: Iterable[str] = (),
    spans: Positions | None = None,
) -> Split:
    """`rows` holds the readings of `table`, and `clocks` names its columns of dates and times.

    Where the rows are windows, `spans` has their samples.
    """
    classes = _classes(answers) if has_classes else np.zeros(len(rows), np.intp)
    files = pd.factorize(table.index.get_level_values(0))[0] if table.index.nlevels > 1 else np.zeros_like(classes)
    by_clock = clock_order(table, clocks)
    order = np.arange(len(rows)) if by_clock is None else by_clock

    kind: SplitKind = "random"
    if settings.split != "auto":
        kind, reason = settings.split, "as asked"
    elif sign := (
        "they are windows of samples"
        if spans is not None
        else sign_of_recording(rows.iloc[order], classes[order])
        if has_classes
        else _sign_among_amounts(rows.iloc[order], answers[order])
    ):
        kind = "file" if pd.Series(files).groupby(classes).nunique().min() >= _FILES_TO_SPARE else "time"
        reason = f"the rows are a recording: {sign}"
    else:
        reason = "the rows are no recording: neighbours are not much alike"

    split = Split(kind, settings.seed, classes, copies(rows, classes, kind == "random"), np.argsort(order), reason)
    split = replace(split, spans=spans)
    if kind == "file":
        if not files.any():
            raise TreeflashError("--split file tests on whole files. Give several tables, or use --split time.")
        return replace(split, blocks=files)
    if settings.group is not None:
        name = find_column(table, settings.group, as_text=True)
        return replace(split, blocks=_groups(table, name, settings.seed), group=name)
    return split


def _classes(answers: NDArray[Any]) -> Positions:
    """With several outputs, the first one's."""
    return pd.factorize(answers.reshape(len(answers), -1)[:, 0], sort=True)[0]


def _sign_among_amounts(rows: pd.DataFrame, answers: NDArray[Any]) -> str | None:
    """In a sweep or a table sorted by its target, neighbours are alike for that reason, and the last are the extremes.

    So bands of rows stand in for classes there, and a reading that follows the target shows nothing.
    """
    first = pd.Series(answers.reshape(len(answers), -1)[:, 0])
    if not (first.is_monotonic_increasing or first.is_monotonic_decreasing):
        return sign_of_recording(rows, np.zeros(len(rows), np.intp))
    ranks = rows.select_dtypes("number").rank().reset_index(drop=True)
    with warnings.catch_warnings(action="ignore"):  # that a constant column has no correlation
        follows = ranks.corrwith(first.rank()).abs() > _FOLLOWS
    return sign_of_recording(ranks.loc[:, ~follows], np.arange(len(rows)) // _SORTED_BY_TENS)


def _groups(table: pd.DataFrame, name: str, seed: int) -> Positions:
    numbers, groups = pd.factorize(one_spelling(table[name])[0])
    if (numbers < 0).any():
        raise TreeflashError(f"{place(table, table.index[numbers.argmin()], name)} is empty. Give each row a group.")
    if len(groups) < 2:
        raise TreeflashError(f"Every row has the same {name!r}. Give --split a column with several groups.")
    return np.random.default_rng(seed).permutation(len(groups))[numbers]
