"""Tells whether rows with no clock were recorded one after another, and puts rows with one in order."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from treeflash.tables.clock import read_ticks

_LAGS = (1, 2, 3, 4)  # a few sensors may take turns in one log
_ALIKE = 0.6  # the correlation of a column's ranks with their neighbours'
_FOLLOWS = 0.95  # the correlation of a sweep's ranks with the target's


def sign_of_time_series(rows: pd.DataFrame, answers: pd.Series, has_classes: bool, band: int = 10) -> str | None:
    """In words. Rows are compared within their class, so a table that is merely sorted by class shows nothing."""
    if has_classes and come_in_runs(answers) and (answers != answers.shift()).sum() > 2 * answers.nunique():
        return "each class lasts for many rows, and comes back"
    sampled = np.arange(len(rows)) // 1000 % (1 + len(rows) // 20_000) == 0  # stretches from all over a long table
    rows, answers = rows[sampled], answers[sampled]
    groups = pd.factorize(answers)[0] if has_classes else np.zeros(len(rows), np.intp)
    ranks = rows.select_dtypes("number").rank().reset_index(drop=True)
    if not has_classes and (answers.is_monotonic_increasing or answers.is_monotonic_decreasing):
        # In a table sorted by its target, neighbours are alike for that reason. Bands of rows stand in for classes.
        sensors = [rows[name].to_numpy() for name in rows.select_dtypes(exclude="number")]  # which may take turns
        groups = rows.groupby([np.arange(len(rows)) // band, *sensors], sort=False, dropna=False).ngroup().to_numpy()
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
        return bool(abs(cells.corr(answers.set_axis(cells.index), method="spearman")) > _FOLLOWS)


def _changes_slowly(ranks: pd.Series, groups: np.ndarray) -> bool:
    """Not so for a column that only rises or only falls: the table was sorted by it, or it is a sweep."""
    by_group = ranks.groupby(groups)
    rises, falls = (by_group.diff() > 0).sum(), (by_group.diff() < 0).sum()
    if rises + falls < 6 or min(rises, falls) < (rises + falls) / 10:
        return False
    alike = np.nanmax([1 - (by_group.diff(lag) ** 2).mean() / (2 * by_group.transform("var").mean()) for lag in _LAGS])
    return bool(alike > np.clip(3.5 / np.sqrt(rises + falls), _ALIKE, 0.8))  # luck gives more where it changes seldom


def find_clock(table: pd.DataFrame, rows: pd.DataFrame, names: Sequence[str], asked: bool) -> tuple[str, np.ndarray]:
    """The column by which the rows were recorded, if any, and their order. If `asked`, any date will do."""
    clock, positions = "", np.arange(len(table))
    for name in names:
        opening = table[name].dropna().iloc[:1000]
        steps = read_ticks(name, opening)[0].diff()
        is_shuffled = min((steps > 0).sum(), (steps < 0).sum()) > (steps.abs() > 0).sum() / 4
        is_dated = opening.astype(str).str.match(r"20\d\d-\d\d-\d\d").all()  # other clocks start again, as at midnight
        clock = clock if is_shuffled else clock or name
        if (is_shuffled or is_dated) and (times := read_ticks(name, table[name])[0]).notna().mean() > 0.9:
            order = np.argsort(times.ffill().to_numpy(np.float64), kind="stable")
            # Sorted by date of birth, readings have a trend too. In a recording, neighbours are alike beyond that.
            is_series = sign_of_time_series(rows.iloc[order], pd.Series(positions), False, 1 + len(rows[:20_000]) // 10)
            if not is_shuffled or is_series or (asked and not clock and name == names[-1]):
                return name, order
    return clock, positions
