"""Tells whether rows were recorded one after another, and in what order."""

import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

_STRETCH = 1000  # rows; a long table is judged by 20 stretches of it
_STRETCHES = 20
_LAGS = (1, 2, 3, 4)  # a few sensors may take turns in one log
_FEWEST_STEPS = 6
_MANY_RUNS = 10
_ALIKE = 0.6  # the correlation of a reading's ranks with their neighbours'
_ALIKE_IN_RUNS = 0.2


def sign_of_recording(rows: pd.DataFrame, classes: NDArray[np.intp]) -> str | None:
    """In words, what shows that each row resembles its neighbours.

    Rows are compared within their class, so a table that is merely sorted by class shows nothing.
    """
    changes, by_chance = _class_changes(classes)
    if _MANY_RUNS + classes.max() <= changes < by_chance / 10:
        return "each class lasts for many rows, and comes back"
    comes_in_runs = classes.max() < changes < by_chance / 3
    sampled = np.arange(len(rows)) // _STRETCH % (1 + len(rows) // (_STRETCH * _STRETCHES)) == 0
    ranks, classes = rows[sampled].select_dtypes("number").rank(), classes[sampled]
    least = _ALIKE_IN_RUNS if comes_in_runs else _ALIKE
    alike = {name: _autocorrelation(ranks[name], classes) for name in ranks}
    best = max(alike, key=alike.__getitem__, default=None)
    return f"{best} changes little from one to the next" if best is not None and alike[best] > least else None


def _autocorrelation(ranks: pd.Series, classes: NDArray[np.intp]) -> float:
    """0 for a column that only rises or only falls: the table was sorted by it, or it is a sweep.

    Also 0 where luck could give as much, which is likelier the fewer times the column changes.
    """
    by_class = ranks.groupby(classes)
    steps = by_class.diff()
    moves = int((steps > 0).sum()), int((steps < 0).sum())
    if sum(moves) < _FEWEST_STEPS or min(moves) < sum(moves) / 10:
        return 0.0
    variance = by_class.transform("var").mean()
    found = float(np.nanmax([1 - (by_class.diff(lag) ** 2).mean() / (2 * variance) for lag in _LAGS]))
    return found if found > min(3.5 / np.sqrt(sum(moves)), 0.8) else 0.0


def _class_changes(classes: NDArray[np.intp]) -> tuple[int, float]:
    """How often the class changes from a row to the next, and how often it would among shuffled rows."""
    shares = np.bincount(classes) / len(classes)
    return int(np.count_nonzero(np.diff(classes))), float(len(classes) * (1 - shares @ shares))


def clock_order(table: pd.DataFrame, clocks: Iterable[str]) -> NDArray[np.intp] | None:
    """The rows' positions from first to last, if a clock shows that they were shuffled or sorted by something else."""
    for name in clocks:
        steps = _times(table[name].iloc[:_STRETCH]).diff()
        rises, falls = (steps > 0).sum(), (steps < 0).sum()
        if min(rises, falls) > (rises + falls) / 4 and (times := _times(table[name])).notna().mean() > 0.9:
            return np.argsort(times.to_numpy(), kind="stable")
    return None


def _times(cells: pd.Series) -> pd.Series:
    if is_numeric_dtype(cells):
        return cells
    with warnings.catch_warnings(action="ignore"):  # that the format had to be inferred
        return pd.to_datetime(cells, errors="coerce", utc=True).rank()
