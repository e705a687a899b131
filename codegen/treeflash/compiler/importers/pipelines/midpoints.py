"""A threshold is the midpoint of two values that the steps gave. Only the arithmetic of the fit gives it again."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from treeflash.compiler.importers.bisection import Keys
from treeflash.compiler.importers.pipelines.lineage import Shape
from treeflash.compiler.importers.pipelines.preprocessing import Preprocessing
from treeflash.compiler.importers.pipelines.transformed import TOP, Positions, TransformedColumns, Values, widened
from treeflash.compiler.ir import floats
from treeflash.compiler.ir.grids import decimal_half_step, rounding_error

_MOST = 1000
_WIDEST_GAP = 2  # in steps; most thresholds lie between values that are this near


@dataclass(frozen=True, eq=False)
class Midpoints:
    """Some thresholds of scaled columns of decimals."""

    columns: Positions
    thresholds: Values
    neighbours: Keys  # for each, the readings on the half steps around it

    @classmethod
    def of(cls, preprocessing: Preprocessing) -> "Midpoints | None":
        columns, thresholds = preprocessing.questions(Shape.SCALED)
        if not columns.size or preprocessing.draft.intake.data_goes_left is False:  # XGBoost splits at values
            return None
        every = slice(None, None, -(-len(columns) // _MOST))
        columns, thresholds = columns[every], thresholds[every]
        raw = widened(floats.from_key(TransformedColumns(preprocessing).last_under(columns, thresholds).clip(-TOP)))
        halves = np.zeros(len(raw))
        for own in (columns == column for column in np.unique(columns)):
            halves[own] = decimal_half_step(raw[own], rounding_error(raw[own])) or 0
        if not (typed := halves > 0).any():
            return None
        counts = np.round(raw[typed] / halves[typed])[:, np.newaxis] + np.arange(-_WIDEST_GAP, _WIDEST_GAP + 1)
        return cls(columns[typed], thresholds[typed], floats.to_key(counts * halves[typed, np.newaxis]))

    def reproduced(self, preprocessing: Preprocessing) -> NDArray[np.bool_]:
        """Whether each pair of neighbours gives its threshold, with the readings standing for what is now declared.

        Counting pairs, and not thresholds, keeps coarser arithmetic from winning by its scatter.
        """
        columns = self.columns.repeat(self.neighbours.shape[1])
        scaled = TransformedColumns(preprocessing).at(columns, self.neighbours.ravel()).reshape(self.neighbours.shape)
        is_given = np.isclose((scaled + scaled[:, ::-1]) / 2, self.thresholds[:, np.newaxis], rtol=1e-12, atol=1e-14)
        return np.asarray(is_given)[:, : _WIDEST_GAP + 1]
