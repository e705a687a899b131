"""A file's table as text: its names and its rows of readings, without what surrounds them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path

from treeflash.support.errors import TreeflashError
from treeflash.tables.files.formats import SAMPLE_ROWS, read_rows
from treeflash.tables.files.header import find_header, numeric_columns
from treeflash.tables.logs.remarks import Row, Shape, Skipped, without_remarks, without_summaries
from treeflash.tables.values.cells import clean, is_quantity


@dataclass(frozen=True)
class Sheet:
    """`names` and `skipped` are complete once `rows` has run out."""

    names: list[str]  # "" for a column that has none
    rows: Iterator[Row]
    separator: str | None  # none in a workbook
    has_header: bool
    skipped: Skipped
    units: Sequence[str] = ()  # from a row under the names


def read_sheet(path: Path) -> Sheet:
    skipped = Skipped()
    rows, separator, plotted = read_rows(path, skipped)
    if plotted:
        return Sheet(plotted, rows, separator, True, skipped)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample and skipped.count:
        raise TreeflashError(f"{path} holds only boot text and system log. Print readings with Serial.print or printf.")
    if not sample:
        raise TreeflashError(f"{path} is empty. It needs a row of column names, then a row for each reading.")
    header, start = find_header(sample)
    if start == len(sample):
        raise TreeflashError(f"{path} has column names and no rows. Add a row for each reading.")
    for number, cells in sample[:start]:
        if cells is not header:
            skipped.add(number, cells)
    units = next((below for (_, cells), (_, below) in pairwise(sample[:start]) if cells is header), [])
    header = list(map(clean, header))
    names = _aligned(header, sample[start:], separator)
    shape = Shape(header, len(names), numeric_columns([cells for _, cells in sample[start:]]), separator)
    body = without_summaries(without_remarks(chain(sample[start:], rows), shape, skipped), shape, skipped)
    return Sheet(names, _no_wider(body, shape, path) if separator else body, separator, bool(header), skipped, units)


def _aligned(header: list[str], sample: list[Row], separator: str | None) -> list[str]:
    """R writes a distinct name before each row, and nothing above it."""
    if not header:
        return [""] * max(len(cells) for _, cells in sample if any(map(is_quantity, map(clean, cells))))
    named = max((at for at, name in enumerate(header, 1) if name), default=0)  # a separator may end each line
    longer = separator and all(len(cells) > len(header) for _, cells in sample)
    if (
        longer
        and any(cells[named].strip() for _, cells in sample)
        and len({row[1][0] for row in sample}) == len(sample)
    ):
        return ["", *header]
    return list(header)


def _no_wider(rows: Iterator[Row], shape: Shape, path: Path) -> Iterator[Row]:
    for number, cells in rows:
        if len(cells) > shape.width and any(map(str.strip, cells[shape.width :])):
            raise TreeflashError(
                f"{path}, row {number}: {len(cells)} cells for {shape.width} columns. "
                f"Name every column, and put quotes around any cell that holds {shape.separator!r}."
            )
        yield number, cells
