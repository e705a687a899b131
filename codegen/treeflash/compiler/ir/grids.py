"""Values that are whole multiples of a step, as those of `adc * 5 / 1023` are."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

_RUN = 8  # neighbouring values in which to look for a step
_MOST_STEPS = 2**17  # across such a run: the half steps of a 16-bit ADC
_CHANCE = 1e-5  # that values with no step seem to have one


@dataclass(frozen=True)
class Grid:
    """The arithmetic that turns a count into a value. Its order decides the last bit."""

    multiplier: float = 1.0
    divisor: float = 1.0
    offset: float = 0.0
    places: int = 0  # the count was first a decimal, such as tenths of a degree
    divides_first: bool = False
    digits: str = ""  # the format that the result was saved in, such as ".9f"
    error: float = 0.0  # how far a value may be from the result, where no formula gives the table's very bits

    @property
    def step(self) -> float:
        return self.multiplier / self.divisor / 10**self.places

    def nearest(self, values: Numbers) -> Numbers:
        x = np.round((values - self.offset) / self.step) / 10**self.places
        x = x / self.divisor * self.multiplier if self.divides_first else x * self.multiplier / self.divisor
        x = x + self.offset
        return np.array([float(format(value, self.digits)) for value in x.tolist()]) if self.digits else x


def is_multiple(values: Numbers, step: float | Numbers, error: float | Numbers) -> NDArray[np.bool_]:
    return np.abs(values - np.round(values / step) * step) <= error


def rounding_error(thresholds: Numbers, width: float = 0.0) -> float:
    """From rounding to float32, once after a scaler and once as a reading. `width` is that of the column's range."""
    return float(2.0**-23 * (np.abs(thresholds).max() + max(np.ptp(thresholds), width)))


def decimal_half_step(thresholds: Numbers, error: float) -> float | None:
    """Half of the last digit, if most thresholds lie on or midway between typed decimals."""
    halves = [half for places in range(10) if (half := 0.5 / 10**places) >= 8 * error]
    shares = [is_multiple(thresholds, half, error).mean() for half in halves]
    return halves[int(np.argmax(shares))] if max(shares, default=0) >= 2 / 3 else None


def common_steps(values: Numbers, error: float) -> Iterator[tuple[Numbers, float]]:
    """Of a few runs of the sorted values, those that lie on a grid beyond chance, each with its step.

    One run can hold a stray value, such as an imputed mean, or only every second count.
    """
    values = values[np.diff(values, prepend=-np.inf) > 4 * error]
    if (length := min(len(values), _RUN)) < 3:
        return
    widths = values[length - 1 :] - values[: len(values) - length + 1]
    for start in dict.fromkeys([int(widths.argmin()), *(len(widths) * part // 4 for part in (2, 1, 3))]):
        run, width = values[start : start + length], widths[start]
        steps = width / np.arange(1, min(_MOST_STEPS, width / error / 8))
        for value in run[1:-1] - run[0]:
            steps = steps[is_multiple(value, steps, 2 * error)]
        if steps.size and width / steps[0] * (4 * error / steps[0]) ** (length - 2) < _CHANCE:
            yield run, float(steps[0])
