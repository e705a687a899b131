"""Columns that tell how far a recording has come. From one, a model would learn when each answer was given."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from treeflash.support.errors import TreeflashError
from treeflash.tables.clock import is_clock
from treeflash.tables.unusable import words_of

_COUNTER_WORDS = {"tick", "ticks", "counter", "frame", "loop", "iteration", "packet", "seq", "contador", "计数器"}
_FEWEST_ROWS = 50  # a shorter table that rises evenly was typed so
_STEADY = 0.8  # the share of steps within a factor of 2 of the usual one; a sorted reading has about half
_LASTS = 0.6  # the correlation of an answer's rank with the next one's
_FOLLOWS = 0.95  # the correlation of a sweep's ranks with the target's
_MOST_CLASSES = 20


def counters(table: pd.DataFrame, names: Sequence[str], targets: Sequence[str], has_windows: bool) -> list[str]:
    """Those among `names`, unless they are all there is. Fails on one that may as well be a sweep."""
    numbers = [name for name in names if is_numeric_dtype(table[name])]
    found = [name for name in numbers if len(names) > 1 and _is_counter(table, name, targets, has_windows)]
    return found if len(found) < len(names) else []


def _is_counter(table: pd.DataFrame, name: str, targets: Sequence[str], has_windows: bool) -> bool:
    cells = table[name].astype(np.float64)
    by_file = cells.groupby(table.index.codes[0] if table.index.nlevels > 1 else np.zeros(len(cells)))
    steps = by_file.diff().dropna()
    if has_windows and (steps.min() > 0 or is_clock(name, table[name])):  # samples are never sorted, nor a sweep
        return True
    usual = steps.median()
    if not (len(cells) >= _FEWEST_ROWS and usual > 0 and steps.between(usual / 2, usual * 2).mean() >= _STEADY):
        return False
    if _COUNTER_WORDS & set(words_of(name)) or (name != "T" and is_clock(name, table[name])):
        return True
    is_grid = by_file.nunique().sum() < 0.9 * cells.count()
    if has_windows or is_grid or not any(_gives_away(cells, table[target]) for target in targets):
        return False
    if name not in table.attrs.get("unnamed", ()):
        raise TreeflashError(
            f"{name!r} rises by steady steps, and the answers change slowly along it. If it is a clock or a counter, "
            "leave it out with --ignore. If it is a reading, name all the columns to use with --features."
        )
    return True


def _gives_away(cells: pd.Series, answers: pd.Series) -> bool:
    """Whether neighbours share their answers, and not because an amount follows the column, as in a calibration."""
    ranks = pd.Series(pd.factorize(answers, sort=is_numeric_dtype(answers))[0])
    is_amount = is_numeric_dtype(answers) and answers.nunique() > _MOST_CLASSES
    with warnings.catch_warnings(action="ignore"):  # that a constant has no correlation
        follows = is_amount and abs(ranks.corr(cells.reset_index(drop=True).rank())) > _FOLLOWS
        return bool(ranks.autocorr() > _LASTS and not follows)
