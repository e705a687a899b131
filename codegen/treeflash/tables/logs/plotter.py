"""Logs in which each value carries its name, as the Arduino plotter takes them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from treeflash.support.errors import TreeflashError
from treeflash.tables.logs.lines import named_cells, read_line
from treeflash.tables.logs.remarks import Row, Skipped
from treeflash.tables.values.cells import is_quantity

_NUMBER_FIRST = re.compile(r"[\[(]?-?\d[\d.:]*(?: ?m?s)?[])]?[-\s,;|:>]+(.*)")


def usual_names(sample: list[str], path: Path) -> list[str]:
    """Those of the commonest line of readings, or none if most such lines have no names."""
    lines = Counter(line.names for line in map(read_line, sample) if line.kind == "readings")
    bare = lines.pop((), 0)
    if lines.total() <= max(bare, len(sample) / 4):
        _refuse_unnamed_first(sample, path)
        return []
    usual = max(lines, key=lambda names: lines[names] * len(names))
    for names, count in lines.items():
        # A capture that starts between two such lines would pair each value with another reading's.
        if count > max(1, 0.8 * lines[usual]) and not set(names) & set(usual):
            raise TreeflashError(
                f"{path} has {usual[0]!r} and {names[0]!r} on lines of their own, so it does not show which values "
                "belong together. Print each reading on one line, as in temp:21.5,hum:40."
            )
    return list(usual)


def _refuse_unnamed_first(sample: list[str], path: Path) -> None:
    """The number in `1500 temp:21.5` may be a clock or a reading. Under a header, one pair may be a cell's own text."""
    found = [(line.strip(), named_cells(rest[1])) for line in sample if (rest := _NUMBER_FIRST.match(line))]
    lines = [
        line
        for line, cells in found
        if any(map(is_quantity, cells.values())) and (len(cells) > 1 or sample[0][:1].isdigit())
    ]
    if len(lines) > len(sample) / 2:
        raise TreeflashError(
            f"{path} has a number with no name before the named values, in {lines[0][:60]!r}. "
            "Name it too, as in millis:1500,temp:21.5, or remove it."
        )


def named_rows(lines: Iterable[str], names: list[str], skipped: Skipped) -> Iterator[Row]:
    """Adds to `names` any that first appears on the way."""
    usual = set(names)
    for number, line in enumerate(lines, 1):
        cells = named_cells(line)
        if cells.keys() != usual:
            new = [name for name in cells if name not in names]
            is_cut = bool(new) and any(name.endswith(new[0]) for name in usual - cells.keys())
            is_two_lines = any(f"{name} (2)" in new for name in usual)  # the line end between them was lost
            if is_cut or is_two_lines or not any(is_quantity(cells[name]) for name in usual & cells.keys()):
                if line.strip():
                    skipped.add(number, [line])
                continue
            names += new
        yield number, [cells.get(name, "") for name in names]
