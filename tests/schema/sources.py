"""Sensors as tables: each gives any number of new rows like the first ones."""

import numpy as np
import pandas as pd

from treeflash.windows import WindowStatistics


def _columns(values):
    return pd.DataFrame(np.transpose(values), columns=["a", "b", "c"])


def decimals(random, n):
    return _columns([random.normal(25, 6, n).round(1), random.normal(0, 2, n).round(2), random.integers(0, 1024, n)])


def continuous(random, n):
    return _columns(random.normal([[20], [0], [1000]], [[5], [1], [30]], (3, n)))


def volts(random, n):
    return _columns(random.integers(0, 1024, (3, n)) * 5 / 1023)


def other_grids(random, n):
    counts = random.integers(0, 1024, (3, n))
    return _columns([(counts[0] + 900) / 4095 * 3.3, counts[1] * 9.81 / 256 - 19.6, counts[2] * (100 / 1023)])


def fahrenheit(random, n):
    celsius = random.normal(20, 9, (3, n))
    return _columns([celsius[0].round(1) * 9 / 5 + 32, celsius[1].round(1) * 1.8 + 32, celsius[2].round() * 9 / 5 + 32])


def spreadsheet(random, n):
    return volts(random, n).round(9)


def float32_decimals(random, n):
    return decimals(random, n).astype(np.float32)


def float32_volts(random, n):
    return volts(random, n).astype(np.float32)


def float32_counts(random, n):
    return _columns(random.integers(0, 1024, (3, n))).astype(np.float32)


def widened(random, n):
    return float32_decimals(random, n).astype(np.float64)


def recording(random, n):
    """Enough ADC counts for `n` windows."""
    length = 8 + 4 * (n - 1)
    return pd.DataFrame({"adc": (2000 + random.normal(0, 1, length) * np.linspace(3, 300, length)).round()})


def windows():
    return WindowStatistics(["adc"], 8, 4)


def coarse_decimals(random, n):
    """In steps of 0.5, 5 and 0.18, the last as a library prints °F."""
    values = random.normal(25, 9, (3, n))
    return _columns([(values[0] * 2).round() / 2, values[1].round() * 5, (values[2].round(1) * 1.8 + 32).round(2)])
