"""Columns that tell how far a recording has come. From one, a model would learn when each answer was given."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from treeflash.tables.clock import is_clock
from treeflash.tables.joining import file_numbers
from treeflash.tables.unusable import words_of
from treeflash.training.splitting.time_series import come_in_runs, follows

_COUNTER_WORDS = {"tick", "ticks", "counter", "frame", "loop", "iteration", "packet", "seq", "contador", "计数器"}
_FEWEST_RISES = 40  # a shorter table that rises was typed so


def counters(table: pd.DataFrame, names: Sequence[str], targets: Sequence[str], has_windows: bool) -> list[str]:
    """Those among `names`, unless they are all there is."""
    found, files = [], file_numbers(table)
    for name in (name for name in names if is_numeric_dtype(table[name])):
        steps = table[name].astype(np.float64).groupby(files).diff()
        only_rises = (steps > 0).sum() >= _FEWEST_RISES + 100 * (steps < 0).sum()  # a board may restart
        is_named = (only_rises or has_windows) and name != "T" and is_clock(name, table[name])
        is_named |= only_rises and not _COUNTER_WORDS.isdisjoint(words_of(name))
        leaks = only_rises and any(_gives_away(table[name], table[one].reset_index(drop=True)) for one in targets)
        if is_named or leaks or (has_windows and steps.min() > 0):  # samples are never sorted
            found.append(name)
    return found if len(found) < len(names) else []


def _gives_away(cells: pd.Series, answers: pd.Series) -> bool:
    """Whether neighbours share their answers, and not because an amount follows the column, as in a calibration."""
    is_slow = is_numeric_dtype(answers) and answers.rank().autocorr() > 0.6
    return come_in_runs(answers) or (is_slow and not follows(cells, answers))
