"""The quick loop for work on the emitters."""

from pathlib import Path

import click

from benchmarks.cases import NAMES, ROOT
from benchmarks.counting import LEVELS, Results, count_all
from benchmarks.entries import RIVALS
from benchmarks.options import load_cases, occupancy_option, subset_option
from benchmarks.targets import best_peer, verdicts
from treeflash.support.choices import LAYOUTS
from treeflash.toolchains import CHIPS

_FOLDER = ROOT / "build" / "tune"


@click.command()
@subset_option("--models", "models", NAMES)
@subset_option("--on", "chips", CHIPS)
@subset_option("--layouts", "layouts", LAYOUTS)
@subset_option("--levels", "levels", LEVELS)
@occupancy_option
def tune(models: list[str], chips: list[str], layouts: list[str], levels: list[str], occupancy: Path | None) -> None:
    """Print treeflash's figures beside the best peer's.

    Code that was measured before is not measured again. The latest builds stay, disassembled, in
    build/tune/MODEL/CHIP/. Remove build/tune after a change to a compiler, a peer or the way of counting.
    """
    cases = load_cases(models, occupancy)
    results = count_all(cases, chips, RIVALS, cache=_FOLDER / "cache")
    results |= count_all(cases, chips, layouts, levels=levels, cache=_FOLDER / "cache", keep=_FOLDER)
    each = "/".join(levels)
    for layout in layouts:
        click.echo(
            f"\n{layout:29}{'speed ' + each:>16}   peer  gain{'flash ' + each:>17}    peer  gain  worst stack ram wrong"
        )
        for chip in chips:
            for case in cases:
                click.echo(f"{chip:11}{case.name:18}{_line(results, case.name, chip, layout)}")
    click.echo()
    for verdict in verdicts(results, cases):
        click.echo(f"{'ok   ' if verdict.met else 'SHORT'} {verdict.what:36}{verdict.measured:44} [{verdict.goal}]")


def _line(results: Results, model: str, chip: str, layout: str) -> str:
    cell = results[model, chip, layout]
    if not cell:
        return cell.failure
    trials = cell.trials.values()
    speeds, sizes = "/".join(f"{t.work.mean:.1f}" for t in trials), "/".join(str(t.size.flash) for t in trials)
    peer = {figure: best_peer(results, model, chip, figure) or 0 for figure in ("instructions", "flash")}
    speed, flash = (f"{theirs:7.0f}{theirs / getattr(cell, figure):6.2f}" for figure, theirs in peer.items())
    worst = min(trial.work.worst for trial in trials)
    return f"{speeds:>16}{speed}{sizes:>17} {flash}{worst:7}{cell.stack:6}{cell.ram:4}{cell.wrong():6} {cell.failure}"


if __name__ == "__main__":
    tune()
