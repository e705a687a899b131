"""Finds the rows that are copies of one another, and so must not be tested on one another."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_COARSE = 10  # different values in a column
_COMMON = 0.1  # of the rows


def copies(rows: pd.DataFrame, classes: NDArray[np.intp], is_shuffled: bool) -> NDArray[np.intp]:
    """A number for each row, which it shares with the rows that must stay on its side.

    A reading that the board will meet again and again is no copy: leaving it out would test what never happens.
    """
    own = np.arange(len(rows))
    readings = _numbered(rows)
    distinct = readings.max() + 1
    if distinct == len(rows):
        return own
    random = np.random.default_rng(0)
    by_chance = _numbered(pd.DataFrame({name: random.permutation(rows[name]) for name in rows})).max() + 1
    if is_shuffled:
        is_natural = rows.nunique().max() <= _COARSE and distinct > by_chance * 2 / 3
    else:  # neighbours are together already, and a sensor with few steps comes back to each of them
        is_natural = by_chance < 0.9 * len(rows)
    if is_natural:
        return own
    is_common = np.bincount(readings)[readings] > _COMMON * len(rows)
    is_whole_class = pd.Series(readings).groupby(classes).transform("nunique").to_numpy() == 1
    return np.where(np.isin(readings, readings[is_common | is_whole_class]), distinct + own, readings)


def _numbered(rows: pd.DataFrame) -> NDArray[np.intp]:
    return pd.factorize(pd.util.hash_pandas_object(rows, index=False))[0]
