"""treeflash beside emlearn, micromlgen, m2cgen and everywhereml, in one run."""

import platform
from importlib.metadata import version
from pathlib import Path

import click

from benchmarks import markdown, micropython, plot
from benchmarks.cases import NAMES, ROOT
from benchmarks.counting import count_all
from benchmarks.entries import ENTRIES
from benchmarks.options import load_cases, occupancy_option
from benchmarks.targets import verdicts
from treeflash.toolchains import CHIPS

_PLOT = "docs/performance.svg"
_PACKAGES = ("scikit-learn", "emlearn", "micromlgen", "m2cgen", "everywhereml")


@click.command()
@occupancy_option
@click.option("--cached", is_flag=True, help="Reuse the figures of C that has not changed, as benchmarks.tune does.")
def peers(occupancy: Path | None, cached: bool) -> None:
    """Measure every tool on every model and chip, and write the tables and the plot.

    With all the models they go into docs/ and benchmarks/README.md; with one left out, under build/bench/. The exit
    code is 1 if a target is not met.
    """
    interpreter = micropython.interpreter()
    cases = load_cases(NAMES, occupancy)
    results = count_all(cases, list(CHIPS), list(ENTRIES), cache=ROOT / "build" / "tune" / "cache" if cached else None)
    timings = micropython.time_all(cases)
    judged = [*verdicts(results, cases), *micropython.verdicts(timings, cases)]
    pages = {
        "docs/performance.md": {"summary": markdown.summary(judged)},
        "benchmarks/README.md": {
            "targets": markdown.targets(judged),
            "models": markdown.models(cases),
            "wrong": markdown.wrong_answers(results, cases),
            "chips": markdown.chips(results, cases),
            "stack": markdown.stacks(results, cases),
            "micropython": markdown.micropython(timings),
            "versions": _versions(interpreter),
        },
    }

    folder = ROOT if len(cases) == len(NAMES) else ROOT / "build" / "bench"
    for page in pages:
        (folder / page).parent.mkdir(parents=True, exist_ok=True)
    (folder / _PLOT).write_bytes(plot.draw(results, [case.name for case in cases]))
    for page, sections in pages.items():
        (folder / page).write_text(markdown.fill((ROOT / page).read_text("utf-8"), sections), "utf-8")
    click.echo(f"{markdown.summary(judged)}\n\n{markdown.targets(judged)}\n")
    click.echo(f"Wrote {', '.join(pages)} and {_PLOT} in {folder}")
    raise SystemExit(not all(verdict.met for verdict in judged))


def _versions(interpreter: str) -> str:
    rows = [
        *((chip.name, f"{chip.toolchain.compiler}, emulated by {chip.emulator.name}") for chip in CHIPS.values()),
        ("MicroPython", f"{interpreter}, on {platform.machine()} {platform.system()}"),
        ("Python packages", ", ".join(f"{package} {version(package)}" for package in _PACKAGES)),
    ]
    return markdown.table(("For", "Measured with"), rows, text_columns=2)


if __name__ == "__main__":
    peers()
