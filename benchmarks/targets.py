"""The ratios that treeflash holds itself to, against the best peer of each cell."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from benchmarks.cases import Case
from benchmarks.counting import Results
from benchmarks.entries import RIVALS
from treeflash.support.choices import LAYOUTS
from treeflash.toolchains import CHIPS

_NO_FPU, _FPU = ("rv32imc", "cortex-m0"), ("esp32", "cortex-m4f")
_SMALLEST = "wisconsin-tree"  # its walker is larger than its table


@dataclass(frozen=True)
class Verdict:
    what: str
    goal: str
    measured: str
    met: bool


@dataclass(frozen=True)
class _Target:
    layout: str
    figure: str
    chips: Sequence[str]
    mean: float  # how many times smaller than the best peer's the figure must be, as a geometric mean
    each: float = 0
    counts: Callable[[str], bool] = lambda model: True


_TARGETS = (
    _Target("branches", "instructions", _NO_FPU, 8, each=5),
    _Target("branches", "instructions", _FPU, 1.7, each=1),
    _Target("branches", "instructions", ("avr",), 4),
    _Target("branches", "flash", (*_FPU, *_NO_FPU), 1 / 0.9, each=1 / 1.3),
    _Target("table", "flash", _FPU, 2.5, counts=lambda model: model != _SMALLEST),
)


def best_peer(results: Results, model: str, chip: str, figure: str) -> float | None:
    cells = (results.get((model, chip, tool)) for tool in RIVALS)
    return min((getattr(cell, figure) for cell in cells if cell), default=None)


def advantage(results: Results, model: str, chip: str, layout: str, figure: str) -> float | None:
    """The best peer's figure over treeflash's: above 1 where treeflash wins."""
    ours, theirs = results.get((model, chip, layout)), best_peer(results, model, chip, figure)
    return theirs / getattr(ours, figure) if ours and theirs else None


def stack_allowed(case: Case) -> int:
    return 128 + 4 * (case.estimator.n_features_in_ + len(case.estimator.classes_))


def verdicts(results: Results, cases: Sequence[Case]) -> Iterator[Verdict]:
    for target in _TARGETS:
        for chip in target.chips:
            models = [case.name for case in cases if target.counts(case.name)]
            found = {model: advantage(results, model, chip, target.layout, target.figure) for model in models}
            if ratios := {model: ratio for model, ratio in found.items() if ratio}:
                yield _judge(target, chip, ratios)
    yield from _invariants(results, {case.name: case for case in cases})


def _judge(target: _Target, chip: str, ratios: dict[str, float]) -> Verdict:
    mean, lowest = geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    figure = CHIPS[chip].emulator.unit if target.figure == "instructions" else target.figure
    what, met = f"`{target.layout}` {figure}, {chip}", mean >= target.mean and ratios[lowest] >= target.each
    if 0 < target.each < 1:
        measured = f"{1 / mean:.2f}; most {1 / ratios[lowest]:.2f} ({lowest})"
        return Verdict(
            what, f"at most {1 / target.mean:g} of the peer's; no model over {1 / target.each:g}", measured, met
        )
    less = "smaller" if figure == "flash" else "fewer"
    goal = f"{target.mean:g} times {less}" + (f"; no model under {target.each:g}" if target.each else "")
    return Verdict(what, goal, f"{mean:.2f} times; least {ratios[lowest]:.2f} ({lowest})", met)


def _invariants(results: Results, cases: dict[str, Case]) -> Iterator[Verdict]:
    ours = {key: cell for key, cell in results.items() if key[0] in cases and key[2] in LAYOUTS}
    broken = [", ".join(key) for key, cell in ours.items() if cell.failure not in ("", "does not fit")]
    yield Verdict("Builds that fail", "none", "; ".join(broken) or "none", not broken)
    if ran := {key: cell for key, cell in ours.items() if cell}:
        wrong, ram = sum(cell.wrong() for cell in ran.values()), max(cell.ram for cell in ran.values())
        yield Verdict("Wrong answers", "none", f"{wrong:,}", not wrong)
        yield Verdict("Static RAM", "none", f"{ram:,} bytes", not ram)
        tightest = max(ran, key=lambda key: ran[key].stack - stack_allowed(cases[key[0]]))
        stack, allowed = ran[tightest].stack, stack_allowed(cases[tightest[0]])
        measured = f"tightest {stack:,} of {allowed:,} ({', '.join(tightest)})"
        yield Verdict("Stack", "under 128 bytes, plus 4 for each feature and class", measured, stack < allowed)
