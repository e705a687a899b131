"""The benchmark's figures as Markdown, and their places in a page."""

import re
from collections.abc import Iterable, Mapping, Sequence

from benchmarks.cases import Case
from benchmarks.counting import Figures, Results
from benchmarks.entries import ENTRIES
from benchmarks.micropython import Timings
from benchmarks.targets import Verdict
from treeflash.support.choices import LAYOUTS
from treeflash.toolchains import CHIPS


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    rule = ["---" if column < text_columns else "--:" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def fill(page: str, sections: Mapping[str, str]) -> str:
    """Replace what stands between each `<!-- name -->` and its `<!-- /name -->`."""
    for name, text in sections.items():
        found = re.search(rf"<!-- {name} -->\n(.*?)<!-- /{name} -->", page, re.DOTALL)
        if not found:
            raise ValueError(f"The page has no place for {name!r}.")
        page = f"{page[: found.start(1)]}{text}\n{page[found.end(1) :]}"
    return page


def title(tool: str) -> str:
    return f"treeflash `{tool}`" if tool in LAYOUTS else tool.replace("-", " ")


def summary(verdicts: Iterable[Verdict]) -> str:
    """For users. The stack's verdict has a meaning only beside its target, and `stacks` has its figures."""
    return table(("Figure", "Measured"), ((v.what, v.measured) for v in verdicts if v.what != "Stack"), text_columns=2)


def targets(verdicts: Iterable[Verdict]) -> str:
    rows = ((v.what, v.goal, "met" if v.met else "**short**") for v in verdicts)
    return table(("Figure", "Target", ""), rows, text_columns=3)


def models(cases: Sequence[Case]) -> str:
    def row(case: Case) -> list[str]:
        ir = case.model.ir
        depth = max(tree.get_depth() for tree in case.trees)
        return [case.name, *(f"{n:,}" for n in (len(ir.trees), depth, ir.n_nodes, len(ir.features), ir.n_values))]

    return table(("Model", "Trees", "Depth", "Nodes", "Features", "Classes"), map(row, cases))


def chips(results: Results, cases: Sequence[Case]) -> str:
    def cell(figures: Figures) -> str:
        return f"{figures.instructions:,.0f} / {figures.flash:,}" if figures else figures.failure

    return "\n\n".join(
        f"### {chip.name}: {chip.emulator.unit} / flash bytes\n\n"
        + table(
            ("Model", *map(title, ENTRIES)),
            ([case.name, *(cell(results[case.name, chip.name, tool]) for tool in ENTRIES)] for case in cases),
        )
        for chip in CHIPS.values()
    )


def wrong_answers(results: Results, cases: Sequence[Case]) -> str:
    def cell(case: Case, tool: str) -> str:
        ran = [figures for chip in CHIPS if (figures := results[case.name, chip, tool])]
        spans = (sorted({figures.wrong(kind) for figures in ran}) for kind in case.checks)
        return " / ".join(f"{span[0]}–{span[-1]}" if span[1:] else str(span[0]) for span in spans) if ran else "-"

    rows = (
        [case.name, " / ".join(f"{len(rows):,}" for rows, _ in case.checks.values()), *(cell(case, t) for t in ENTRIES)]
        for case in cases
    )
    return table(("Model", "Rows", *map(title, ENTRIES)), rows)


def stacks(results: Results, cases: Sequence[Case]) -> str:
    def cell(case: Case, chip: str) -> str:
        return " / ".join(str(f.stack) if (f := results[case.name, chip, layout]) else "-" for layout in LAYOUTS)

    return table(("Model", *CHIPS), ([case.name, *(cell(case, chip) for chip in CHIPS)] for case in cases))


def micropython(timings: Timings) -> str:
    header = ("Model", "Tool", "µs, list", "µs, `array('f')`", "Peak heap", "Heap kept", "Wrong")
    rows = (
        [
            model,
            title(tool),
            f"{t.with_list:,.1f}",
            f"{t.with_array:,.1f}",
            f"{t.peak:,}",
            f"{t.retained:,}",
            f"{t.wrong:,}",
        ]
        for (model, tool), t in timings.items()
    )
    return table(header, rows, text_columns=2)
