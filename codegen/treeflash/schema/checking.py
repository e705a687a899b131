"""The one check that rows suit a model. On unsuitable rows the code agrees with Python, and both are wrong."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from treeflash.compiler import ir
from treeflash.compiler.ir.evaluate import category_of, is_missing
from treeflash.compiler.ir.grids import Numbers
from treeflash.compiler.ir.schema import Range
from treeflash.schema.formulas import sample_of
from treeflash.schema.learning import readings_in
from treeflash.schema.scaling import LIMIT, NO_SCALER, unscaled_column
from treeflash.schema.user_rows import as_readings, held_rows, inputs_of
from treeflash.support.errors import TreeflashError
from treeflash.tables.clock import read_clock

_FEWEST_ROWS = 5  # fewer may all be odd ones
_MOST = 0.75  # of the rows
_FAR = 10  # times the width of the range; nearer rows may be those of another day
_RATES_ALIKE = 1.2
_FACTORS = {
    9.80665: "g and m/s²",
    10: "tenths and whole units",
    57.29578: "radians and degrees",
    100: "shares and percent, or hPa and Pa",
    1023 / 5: "volts and ADC counts",
    1000: "volts and millivolts",
    4095 / 3.3: "volts and ADC counts",
    16384 / 9.80665: "m/s² and raw counts",
    16384: "g and raw counts",
}
_TEMPERATURE = re.compile(r"temp|温度|°|^t$|^x\d+$", re.IGNORECASE)


def why_unsuitable(model: ir.Model, rows: Any) -> str | None:
    """The column, the likely cause and the cure, if the rows cannot be like those that the model learnt from."""
    features = inputs_of(model)
    held = held_rows(rows, features)
    cause = next(_causes(model, features, held, rows), None)
    return cause and f"{cause} If the rows are right as they are, add --accept-rows (accept_rows=True)."


def _causes(model: ir.Model, features: tuple[ir.Feature, ...], held: pd.DataFrame, rows: Any) -> Iterator[str]:
    if (window := model.window) and isinstance(rows, pd.DataFrame):
        yield from _another_rate(rows, [rate for rate in (window.rate, model.schema.rate) if rate])
    used = _used(model)
    numbers = {
        at: values
        for at, feature in enumerate(features)
        if not feature.categories and not feature.ignored and (values := readings_in(held.iloc[:, at], feature)).size
    }
    for at, feature in enumerate(features):
        # Typed rules name only the categories that they ask about.
        is_complete = not (model.kind == "Rules" and feature.accepts_unknown)
        if feature.categories and is_complete and (at in used or not feature.accepts_unknown):
            yield from _unknown_categories(feature, as_readings(held.iloc[:, [at]])[:, 0])
    if cause := unscaled_column(model, numbers):
        yield cause
    for at in sorted(used & numbers.keys()):
        yield from _outside_range(model, at, numbers)


def _another_rate(recording: pd.DataFrame, rates: list[float]) -> Iterator[str]:
    """The model's rate differs from its table's where `train --rate` corrected a wrong clock."""
    try:
        found = read_clock(recording).rate
    except TreeflashError as disorder:
        yield str(disorder)
        return
    if found and rates and not any(1 / _RATES_ALIKE <= found / rate <= _RATES_ALIKE for rate in rates):
        yield (
            f"The table's clock shows {found:.3g} samples a second, and the model learnt from {rates[0]:g}. "
            "Record at the model's rate."
        )


def _used(model: ir.Model) -> set[int]:
    if window := model.window:
        return {at for at in range(len(window.channels)) if window.asked_of(at)}
    return set(np.unique(np.concatenate([tree.feature[~tree.is_leaf] for tree in model.trees])).tolist())


def _unknown_categories(feature: ir.Feature, readings: np.ndarray) -> Iterator[str]:
    given = readings[~is_missing(feature, readings)]
    is_listed = all(category.span is None for category in feature.categories)  # XGBoost keeps only those it splits on
    if is_listed and len(given) > 1 and (category_of(feature, given) == feature.unknown).mean() > _MOST:
        names = [category.name for category in feature.categories]
        known = ", ".join(map(repr, names[:8])) + ", ..." * (len(names) > 8)
        yield f"Most rows of {feature.name!r} hold no category that the model knows. Write them as it does: {known}."


def _outside_range(model: ir.Model, at: int, numbers: dict[int, Numbers]) -> Iterator[str]:
    columns, values = model.schema.columns, numbers[at]
    column = columns[at]
    if not column.usual or len(values) < _FEWEST_ROWS or not np.ptp(values):
        return
    if _share_within(values, column.range or column.usual) > 1 - _MOST:
        return
    # An open end takes any rows, but they are like the training rows only where the thresholds are.
    low, high = column.usual if np.isfinite(column.usual).all() else model.thresholds[at][[0, -1]].tolist()
    middle = float(np.median(values))
    learnt = "{:.4g} to {:.4g}".format(*column.range) if column.range else f"roughly {low:.3g} to {high:.3g}"
    found = f"{column.name!r} is about {middle:.4g} in these rows, and the model learnt from {learnt}."
    ranges = [it.usual for it in columns if it.usual and it.type != "category"]
    model_is_small = np.abs(ranges).max() <= 2 * LIMIT and all(it.type != "decimal" for it in columns)
    rows_are_small = all(np.median(np.abs(some)) <= LIMIT for some in numbers.values())
    may_be_scaled = not column.is_scaled and not model.window and max(abs(low), abs(high)) <= 2 * LIMIT
    otherwise = " Or, if the model was fitted on scaled readings, give --scaler FILE (scaler=)." * may_be_scaled
    if column.is_scaled and rows_are_small and min(abs(low), abs(high)) > LIMIT:
        yield f"{found} The rows look scaled already, and the model has its scaler. Give the raw readings."
    elif model_is_small and not rows_are_small and len(ranges) > 1 and may_be_scaled:
        yield f"{found} {NO_SCALER}"
    elif model.task is ir.Task.DETECT:  # rows unlike the training rows are what it is for
        return
    elif units := _best_conversion(column, sample_of(values, 1000), (low, high)):
        yield f"{found} That looks like another unit, as between {units}. Convert the column.{otherwise}"
    elif high > low and not low - _FAR * (high - low) <= middle <= high + _FAR * (high - low):
        yield f"{found} It may be in another unit, or hold another reading. Give it as it was in training.{otherwise}"


def _best_conversion(column: ir.Column, values: Numbers, ends: Range) -> str | None:
    """Of those that bring the values into the range, the one that brings them nearest to its middle."""
    size, reach = np.median(np.abs(values)), np.abs(ends).max()
    fitting = [
        (abs(np.median(converted) - np.mean(ends)), units)
        for units, scale, offset in _conversions(column)
        if _share_within(converted := values * scale + offset, ends) > _MOST
        # A large divisor brings anything near zero, which many ranges hold.
        and (offset or scale > 1 or (size > 2 * reach and size * scale > reach / 50))
    ]
    return min(fitting)[1] if fitting else None


def _conversions(column: ir.Column) -> Iterator[tuple[str, float, float]]:
    """The two units, the scale and the offset."""
    if _TEMPERATURE.search(column.name) or "°" in column.unit:
        yield from (("°C and °F", 1.8, 32), ("°C and °F", 1 / 1.8, -32 / 1.8))
        yield from (("°C and kelvins", 1, 273.15), ("°C and kelvins", 1, -273.15))
    for factor, units in _FACTORS.items():
        yield from ((units, factor, 0), (units, 1 / factor, 0))


def _share_within(values: Numbers, ends: Range) -> float:
    return float(((ends[0] <= values) & (values <= ends[1])).mean())
