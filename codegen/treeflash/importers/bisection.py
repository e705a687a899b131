"""Many binary searches at once."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.int64]


def last_true(holds: Callable[[NDArray[np.intp], Keys], NDArray[np.bool_]], low: Keys, high: Keys) -> Keys:
    """For each search, the last key up to `high` that holds. `low` is taken to hold, and is never tried.

    `holds` gets the positions of the searches still open, and a key for each.
    """
    low, high = low.copy(), high.copy()
    while (searches := np.flatnonzero(low < high)).size:
        under, over = low[searches], high[searches]
        middle = (under | over) - ((under ^ over) >> 1)  # the mean, rounded up, with no overflow
        held = holds(searches, middle)
        low[searches], high[searches] = np.where(held, middle, under), np.where(held, over, middle - 1)
    return low
