"""Recordings as a table with a row for each window, and a model fitted to that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from treeflash.compiler import ir
from treeflash.compiler.ir.window import Channel
from treeflash.support.errors import TreeflashError
from treeflash.tables import find_column, one_spelling, source
from treeflash.tables.clock import Clock, read_clock
from treeflash.training.data.inputs import Inputs, choose_inputs
from treeflash.training.data.target import Target, answered, choose_targets, target_codes
from treeflash.training.settings import Code, Settings
from treeflash.windows import WindowStatistics
from treeflash.windows.statistics import statistics_at, window_starts
from treeflash.windows.transformer import read_samples

_RATES_ALIKE = 1.2


@dataclass(frozen=True, eq=False)
class Windows:
    step: WindowStatistics
    task: str  # as it was asked for
    targets: Sequence[Target]  # as the samples show them
    inputs: Inputs  # the channels
    table: pd.DataFrame  # each window's statistics and answers, indexed as its last sample is
    spans: NDArray[np.intp]  # each window's first and last sample, counted through all the files
    test_table: pd.DataFrame | None
    settings: Settings  # for learning from `table`
    n_gaps: int
    n_beyond: dict[Channel, int]  # the samples beyond a channel's limits, where it has any

    def in_front_of(self, estimator: object) -> Pipeline:
        return Pipeline([("windows", self.step), ("model", estimator)])


def cut_windows(table: pd.DataFrame, settings: Settings, test_table: pd.DataFrame | None) -> Windows:
    assert settings.window
    codes = target_codes(table, settings)
    usable = answered(table, codes)
    targets = choose_targets(usable, settings)
    as_samples = replace(settings, model="forest") if settings.model == "boosting" else settings  # it sees no sample
    inputs = choose_inputs(usable, [target.name for target in targets], as_samples)
    if name := next(iter(inputs.categories), None):
        raise TreeflashError(f"A window is made of numbers, and {name!r} holds categories. Leave it out with --ignore.")
    if name := next(iter(inputs.codes), None):
        raise TreeflashError(
            f"A window takes no code for a missing sample, as --missing gives {name!r}. Empty those cells, and give "
            "the board's code NaN. For a code in the target alone, write --missing COLUMN=VALUE."
        )

    recordings = [table] if test_table is None else [table, test_table]
    clocks = [_clocks(recording) for recording in recordings]
    rate = settings.rate or _common_rate({file: clock for each in clocks for file, clock in each.items()})
    step = WindowStatistics(list(inputs.names), settings.window, settings.hop, rate)
    window = step.fit(readings := inputs.read(usable)).definition()

    def cut(recording: pd.DataFrame, clocks: dict[str, Clock]) -> tuple[pd.DataFrame, NDArray[np.intp]]:
        samples = read_samples(window, inputs.read(recording))
        samples[~recording.index.isin(answered(recording, codes).index)] = np.nan
        breaks = np.concatenate([np.r_[True, clock.gaps[1:]] for clock in clocks.values()])
        group = [settings.group] if settings.group and recording is table else []
        return _as_table(window, recording, samples, breaks, targets, group)

    (learnt, starts), *tested = map(cut, recordings, clocks)
    _require_every_class(learnt, targets, window)
    of_statistics = replace(
        settings,
        targets=tuple(target.name for target in targets),
        task="classification" if targets[0].labels else "regression",
        features=tuple(window.feature_names),
        ignore=(),
        missing=(Code(None),),
    )
    beyond = {one: int((~readings[one.name].dropna().between(*one.limits)).sum()) for one in window.channels}
    return Windows(
        step=step,
        task=settings.task,
        targets=targets,
        inputs=inputs,
        table=learnt,
        spans=np.column_stack([starts, starts + window.length - 1]),
        test_table=tested[0][0] if tested else None,
        settings=of_statistics,
        n_gaps=sum(int(clock.gaps.sum()) for clock in clocks[0].values()),
        n_beyond={channel: n for channel, n in beyond.items() if n},
    )


def _clocks(table: pd.DataFrame) -> dict[str, Clock]:
    """By file."""
    if table.index.nlevels == 1:
        return {source(table): read_clock(table)}
    clocks = {}
    bare = table.copy(deep=False)
    bare.attrs = {}  # or pandas would copy every file's into each part
    for file, part in bare.groupby(level=0, sort=False):
        part.attrs = {"source": file, "takes": {file: table.attrs["takes"].get(file, ())}}
        clocks[str(file)] = read_clock(part)
    return clocks


def _common_rate(clocks: dict[str, Clock]) -> float | None:
    """At two rates, a model would learn to tell the rates apart."""
    rates = pd.Series({file: clock.rate for file, clock in clocks.items() if clock.rate}, dtype=float)
    if rates.max() > rates.min() * _RATES_ALIKE:
        raise TreeflashError(
            f"{rates.idxmin()} has {rates.min():.3g} samples a second, and {rates.idxmax()} has {rates.max():.3g}. "
            "Record them all at one rate or, if their clocks are wrong, give the rate with --rate."
        )
    return float(f"{rates.median():.3g}") if len(rates) else None


def _as_table(
    window: ir.Window,
    recording: pd.DataFrame,
    samples: NDArray[np.float32],
    breaks: NDArray[np.bool_],
    targets: Sequence[Target],
    group: list[str],
) -> tuple[pd.DataFrame, NDArray[np.intp]]:
    """An amount to predict is that of the window's last sample."""
    for name in [*(target.name for target in targets if target.labels), *group]:
        codes = pd.factorize(one_spelling(recording[find_column(recording, name, as_text=True)])[0])[0]
        breaks = breaks | (np.diff(codes, prepend=codes[0]) != 0)
    starts = window_starts(window, samples, breaks)
    if not starts.size:
        raise TreeflashError(f"{source(recording)} has no {_whole_window(window)}")
    kept = [find_column(recording, name, as_text=True) for name in [*(target.name for target in targets), *group]]
    last = recording[list(dict.fromkeys(kept))].iloc[starts + window.length - 1]
    table = pd.concat([statistics_at(window, samples, starts).set_axis(last.index), last], axis=1)
    table.attrs = recording.attrs
    return table, starts


def _require_every_class(table: pd.DataFrame, targets: Sequence[Target], window: ir.Window) -> None:
    for target in targets:
        found = set(target.read(table).tolist())
        if lost := [label for label in target.labels if label not in found]:
            raise TreeflashError(f"Class {lost[0]!r} has no {_whole_window(window)}")


def _whole_window(window: ir.Window) -> str:
    return (
        f"{window.length:,} samples in a row with one label, no empty cell and no gap in the clock. "
        "Record for longer, or shorten --window."
    )
