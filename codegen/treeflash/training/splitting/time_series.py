"""Tells whether rows with no clock were recorded one after another, and puts rows with one in order."""

import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treeflash.tables.clock import read_ticks

_LAGS = (1, 2, 3, 4)  # a few sensors may take turns in one log
_ALIKE = 0.6  # the correlation of a column's ranks with their neighbours'
_FOLLOWS = 0.95  # the correlation of a sweep's ranks with the target's


def sign_of_time_series(rows: pd.DataFrame, answers: pd.Series, has_classes: bool) -> str | None:
    """In words. Rows are compared within their class, so a table that is merely sorted by class shows nothing."""
    if has_classes and come_in_runs(answers) and (answers != answers.shift()).sum() > 2 * answers.nunique():
        return "each class lasts for many rows, and comes back"
    sampled = np.arange(len(rows)) // 1000 % (1 + len(rows) // 20_000) == 0  # stretches from all over a long table
    rows, answers = rows[sampled], answers[sampled].reset_index(drop=True)
    groups = pd.factorize(answers)[0] if has_classes else np.zeros(len(rows), np.intp)
    ranks = rows.select_dtypes("number").rank().reset_index(drop=True)
    if not has_classes and (answers.is_monotonic_increasing or answers.is_monotonic_decreasing):
        # In a table sorted by its target, neighbours are alike for that reason. Bands of rows stand in for classes.
        groups = np.arange(len(rows)) // 10
        ranks = ranks[[name for name in ranks if not follows(ranks[name], answers)]]
    slow = next((name for name in ranks if _changes_slowly(ranks[name], groups)), None)
    return None if slow is None else f"{slow} changes little from one row to the next"


def come_in_runs(answers: pd.Series) -> bool:
    """Whether the class changes under a third as often as it would among shuffled rows."""
    shares = answers.value_counts(normalize=True)
    return bool((answers != answers.shift()).sum() - 1 < len(answers) * (1 - shares @ shares) / 3)


def follows(cells: pd.Series, answers: pd.Series) -> bool:
    """Whether an amount rises or falls with the column, as in a calibration."""
    with warnings.catch_warnings(action="ignore"):  # that a constant has no correlation
        return bool(abs(cells.reset_index(drop=True).corr(answers, method="spearman")) > _FOLLOWS)


def _changes_slowly(ranks: pd.Series, groups: NDArray[np.intp]) -> bool:
    """Not so for a column that only rises or only falls: the table was sorted by it, or it is a sweep."""
    by_group = ranks.groupby(groups)
    rises, falls = (by_group.diff() > 0).sum(), (by_group.diff() < 0).sum()
    if rises + falls < 6 or min(rises, falls) < (rises + falls) / 10:
        return False
    alike = np.nanmax([1 - (by_group.diff(lag) ** 2).mean() / (2 * by_group.transform("var").mean()) for lag in _LAGS])
    return bool(alike > np.clip(3.5 / np.sqrt(rises + falls), _ALIKE, 0.8))  # luck gives more where it changes seldom


def clock_order(table: pd.DataFrame, clocks: Iterable[str]) -> NDArray[np.intp]:
    """The rows' positions from first to last: by full dates, or by any clock that shows the rows to be shuffled.

    Other clocks start again at midnight or at a reset, so the file's order is the better one.
    """
    for name in clocks:
        opening = table[name].dropna().iloc[:1000]
        steps = read_ticks(name, opening)[0].diff()
        is_shuffled = min((steps > 0).sum(), (steps < 0).sum()) > (steps.abs() > 0).sum() / 4
        is_dated = opening.astype(str).str.match(r"20\d\d-\d\d-\d\d").all()
        if (is_shuffled or is_dated) and (times := read_ticks(name, table[name])[0]).notna().mean() > 0.9:
            return np.argsort(times.ffill().to_numpy(np.float64), kind="stable")
    return np.arange(len(table))
