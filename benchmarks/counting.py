"""Every tool's C through the same build, driver and counting."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from joblib import Memory, Parallel, delayed

from benchmarks.cases import Case, Rows
from benchmarks.entries import ENTRIES, Entry
from treeflash.cli.printing import progress_bar
from treeflash.support.choices import LAYOUTS
from treeflash.toolchains import CHIPS, Build, BuildError, DoesNotFit, Driver, ProgramFault, ToolCrash, TooSlow
from treeflash.workflows.measuring.cost import Size, Work, size_of, work_of
from treeflash.workflows.measuring.workload import Workload

LEVELS = ("-Os", "-O2")
_M2CGEN_NODES_ON_AVR = 1000  # avr-gcc spends minutes on the one function that it writes for a forest
_FAILURES = {
    DoesNotFit: "does not fit",
    BuildError: "does not build",
    ToolCrash: "compiler crashed",
    TooSlow: "compiler too slow",
    ProgramFault: "crashes",
}


@dataclass(frozen=True)
class Trial:
    """One build."""

    size: Size
    work: Work
    wrong: dict[str, int]  # by the kind of rows


@dataclass(frozen=True)
class Figures:
    """Speed and flash each take the better of the levels; RAM, stack and wrong answers take the worse."""

    trials: dict[str, Trial]  # by level; empty if none ran
    failure: str = ""

    def __bool__(self) -> bool:
        return bool(self.trials)

    @property
    def instructions(self) -> float:
        return min(trial.work.mean for trial in self.trials.values())

    @property
    def flash(self) -> int:
        return min(trial.size.flash for trial in self.trials.values())

    @property
    def ram(self) -> int:
        return max(trial.size.ram for trial in self.trials.values())

    @property
    def stack(self) -> int:
        return max(trial.work.stack for trial in self.trials.values())

    def wrong(self, kind: str | None = None) -> int:
        return max(trial.wrong[kind] if kind else sum(trial.wrong.values()) for trial in self.trials.values())


Results = dict[tuple[str, str, str], Figures]
"""By model, chip and tool."""


def count_all(
    cases: Iterable[Case],
    chips: Sequence[str],
    tools: Sequence[str],
    *,
    levels: Sequence[str] = LEVELS,
    cache: Path | None = None,
    keep: Path | None = None,
) -> Results:
    """`cache` remembers the figures of code that has not changed. `keep` gets treeflash's builds, disassembled."""
    for chip in chips:
        CHIPS[chip].require_tools()
    memory = Memory(cache, verbose=0)
    peer_entry, trial = memory.cache(_peer_entry, ignore=["case"]), memory.cache(_trial, ignore=["keep"])
    jobs, untried = {}, {}
    for case in cases:
        for tool in tools:
            ours = tool in LAYOUTS
            entry = ENTRIES[tool](case) if ours else peer_entry(tool, case.model.ir.id, case)
            # Only rows that treeflash must get right are held against its stack.
            workload = case.workload if ours else Workload(case.workload.typical, case.test[:0])
            for chip in chips:
                if (tool, chip) == ("m2cgen", "avr") and case.model.ir.n_nodes > _M2CGEN_NODES_ON_AVR:
                    untried[case.name, chip, tool] = Figures({}, "not tried")
                    continue
                for level in levels:
                    folder = keep / case.name / chip / f"{tool}{level}" if keep and ours else None
                    job = delayed(trial)(entry, chip, level, workload, case.checks, folder)
                    jobs[case.name, chip, tool, level] = job

    outcomes = {}
    with progress_bar() as progress:
        for key, outcome in zip(jobs, Parallel(os.cpu_count(), return_as="generator")(jobs.values()), strict=True):
            outcomes[key] = outcome
            progress("Building and counting", len(outcomes), len(jobs))
    return untried | {key[:3]: _figures({level: outcomes[*key[:3], level] for level in levels}) for key in jobs}


def _peer_entry(tool: str, model_id: str, case: Case) -> Entry:
    return ENTRIES[tool](case)


def _figures(outcomes: dict[str, Trial | str]) -> Figures:
    trials = {level: outcome for level, outcome in outcomes.items() if isinstance(outcome, Trial)}
    return Figures(trials, next((outcome for outcome in outcomes.values() if isinstance(outcome, str)), ""))


def _trial(
    entry: Entry,
    chip: str,
    level: str,
    workload: Workload,
    checks: dict[str, tuple[Rows, np.ndarray]],
    keep: Path | None,
) -> Trial | str:
    with TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in entry.files.items():
            (folder / name).write_text(text, "utf-8")
        sources = [folder / name for name in entry.files if not name.endswith(".h")]
        n_features = workload.typical.shape[1]
        try:
            build = Build(CHIPS[chip], sources, folder, [level])
            size = size_of(build, entry.function)
            if keep:
                (keep / "disassembly.txt").write_text(build.disassembly(entry.function), "utf-8")
            program = build.program(Driver(entry.driver(n_features), n_features, 4))
            wrong = {}
            for kind, (rows, positions) in checks.items():
                expected = np.take(entry.codes, positions) if entry.codes else positions
                wrong[kind] = int((np.frombuffer(build.run(program, rows), "<i4") != expected).sum())
            return Trial(size, work_of(build, program, entry.function, workload), wrong)
        except tuple(_FAILURES) as error:
            if keep:
                (keep / "disassembly.txt").write_text(f"{error}\n", "utf-8")
            return _FAILURES[type(error)]
