"""Finds the arithmetic that gives a column's values bit for bit, and so also those that the table lacks."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import product

import numpy as np

from treeflash.compiler.ir.grids import Grid, Numbers, common_steps, is_multiple

_SAMPLE = 40  # values that a formula must give before it is tried on all
_FEWEST = 20  # with fewer values, a wrong formula may give them all
_MOST = 0.95  # of the values; the rest may be imputed ones
_MOST_OFFSETS = 24
_DIVISORS = (1, 5, 9, 10, 100, 1000, 16.4, 32.8, 65.5, 131, *(2**bits - end for bits in range(8, 17) for end in (1, 0)))


def sample_of(values: Numbers, size: int) -> Numbers:
    return values[:: -(-len(values) // size)]


def decimal_grid(values: Numbers) -> Grid | None:
    """For typed values: the step of their last digit."""
    grids = (Grid(places=places) for places in range(10))
    return next((grid for grid in grids if (grid.nearest(values) == values).all()), None)


def computed_grid(values: Numbers) -> Grid | None:
    """For sorted, distinct values. Where no formula gives their very bits, the grid states its error."""
    sample = sample_of(values, _SAMPLE)
    written = [Decimal(repr(value)).as_tuple() for value in sample.tolist()]
    digits, places = max(len(it.digits) for it in written), max(-int(it.exponent) for it in written)
    largest = np.abs(values).max()
    error, formats = largest * 2.0**-48, [""]
    if digits <= 15:  # a spreadsheet or a print statement has cut them short
        error += 10.0 ** (np.floor(np.log10(largest)) + 1 - digits) / 2
        formats += [f".{max(places, 0)}f", f".{digits}g"]
    for (start, *_), step in common_steps(values, error):
        counts = np.round((values - start) / step)
        fits = np.abs(values - start - counts * step) <= error * (2 + 2 * np.abs(counts))
        if fits.mean() < _MOST:
            continue
        values, counts = values[fits], counts[fits]
        step, sample = float(np.ptp(values) / np.ptp(counts)), sample_of(values, _SAMPLE)
        formulas = _formulas(values, step, error) if len(values) >= _FEWEST else ()
        for grid in (replace(formula, digits=form) for formula in formulas for form in formats):
            if all((grid.nearest(some) == some).all() for some in (sample[-2:], sample, values)):
                return grid
        return Grid(step, offset=float(values[0]), error=float(4 * error))
    return None


def _formulas(values: Numbers, step: float, error: float) -> Iterator[Grid]:
    """As people write them: a count or a decimal, times a short number, over a usual divisor, plus a short number."""
    precision = 4 * error / np.ptp(values)
    offsets = np.concatenate([np.arange(1000) / 10**places for places in range(4)])
    offsets = np.column_stack([offsets, -offsets]).ravel()
    offsets = offsets[is_multiple(values[0] - offsets, step, error + np.abs(values[0] - offsets) * precision)]
    ratios = [(places, *ratio) for places in range(3) for ratio in _ratios(step * 10**places, precision)]
    for offset, (places, top, bottom) in product(list(dict.fromkeys(offsets.tolist()))[:_MOST_OFFSETS], ratios):
        yield Grid(top, bottom, offset, places)
        yield Grid(top, bottom, offset, places, divides_first=True)
        yield Grid(top / bottom, 1, offset, places)


def _ratios(factor: float, precision: float) -> list[tuple[float, float]]:
    divisors = dict.fromkeys([Fraction(factor).limit_denominator(2**16).denominator, *_DIVISORS])
    pairs = ((float(f"{factor * divisor:.6g}"), float(divisor)) for divisor in divisors)
    return [(top, bottom) for top, bottom in pairs if abs(top / bottom - factor) <= factor * precision]
