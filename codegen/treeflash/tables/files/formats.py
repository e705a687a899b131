"""A file's rows as text, each with the number that an editor shows beside it."""

import csv
import io
import math
import re
import warnings
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import charset_normalizer

from treeflash.support.errors import TreeflashError
from treeflash.support.text import guess_separator, lines_agreeing
from treeflash.tables.logs.lines import is_boot_text, without_brackets, without_prefix
from treeflash.tables.logs.plotter import named_rows, usual_names
from treeflash.tables.logs.remarks import Row, Skipped
from treeflash.tables.values.cells import split_unit

SAMPLE_ROWS = 200
"""How many rows are looked at to find the separator and the header."""

# From the strictest. GBK takes nearly any two bytes, so Windows-1252's `ño` or `°C` would pass for a Chinese character.
_ENCODINGS = ["utf_8", "utf_16", "gb2312", "cp1252", "gb18030"]
# Accents stand among plain letters. These are three high bytes in a row, or a whole word of two GBK characters.
_CHINESE_WORD = re.compile(rb"[\x81-\xfe]{3}|(?<![A-Za-z])(?:[\x81-\xfe][\x40-\xfe]){2}(?![A-Za-z])")
_SAVE_AS = "Save it as CSV UTF-8 or as an Excel workbook (.xlsx)."


def read_rows(path: Path, skipped: Skipped) -> tuple[Iterator[Row], str | None, list[str]]:
    """The rows that hold anything; their separator, unless it is a workbook; and the names in `name:value` lines."""
    try:
        data = path.read_bytes()
    except OSError as error:
        cause = "it is a folder" if path.is_dir() else error.strerror
        raise TreeflashError(f"Cannot read {path}: {cause}. Give the path of a CSV, TSV or xlsx file.") from error
    if data.startswith(b"PK\x03\x04"):
        return _filled(_workbook_rows(data, path)), None, []
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise TreeflashError(f"{path} is an old Excel file (.xls), or has a password. {_SAVE_AS}")
    if (encoding := encoding_of(data)) is None:
        raise TreeflashError(f"{path} is not a table in an encoding that treeflash reads. {_SAVE_AS}")
    lines = _as_printed(io.TextIOWrapper(io.BytesIO(data), encoding, newline=""), skipped)
    opening = list(islice(lines, SAMPLE_ROWS))
    sample = [line for line in opening if line.strip()]
    if names := usual_names(sample, path):
        return named_rows(chain(opening, lines), names, skipped), ",", names
    separator = _separator(sample)
    return _filled(_text_rows(chain(opening, lines), separator, path)), separator, []


def encoding_of(data: bytes) -> str | None:
    # With no threshold the bytes decide. Rows of digits and units would be judged as noise in any encoding.
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    names = sorted((name for match in matches for name in match.could_be_from_charset), key=_ENCODINGS.index)
    if names == ["cp1252", "gb18030"] and _CHINESE_WORD.search(data):
        return "gb18030"
    return next(iter(names), None)


def _as_printed(lines: Iterator[str], skipped: Skipped) -> Iterator[str]:
    """Without what a monitor or a starting chip adds. Boot text leaves an empty line, so rows keep their numbers."""
    for number, line in enumerate(lines, 1):
        printed = without_prefix(line)
        if is_boot_text(printed):
            skipped.add(number, [printed])
            printed = "\n"
        yield without_brackets(printed)


def _filled(rows: Iterator[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row[1])))


def _separator(lines: list[str]) -> str:
    best = guess_separator(lines) or "\t"
    is_one_column = sum(bool(split_unit(line.strip())[1]) for line in lines) > len(lines) / 2
    # Among rows cut by spaces, a message may hold a comma.
    if (
        lines_agreeing(lines, best) <= len(lines) / 10
        and lines_agreeing(lines, " ") > len(lines) / 2
        and not is_one_column
    ):
        return " "
    if lines and "," not in lines[0] and all(re.fullmatch(r"\s*-?\d+(,\d+)?\s*", line) for line in lines[1:]):
        return ";"  # one column, with decimal commas
    return best


def _text_rows(lines: Iterator[str], separator: str, path: Path) -> Iterator[Row]:
    row_lines: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            row_lines.append(line)
            yield line

    reader = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for cells in reader(remembered()):
            if len(row_lines) > 1:  # either a cell holds a line break, or a stray quote has swallowed rows
                next(reader(row_lines, strict=True))
            yield number, cells
            number += len(row_lines)
            row_lines.clear()
    except csv.Error as error:
        raise TreeflashError(f'{path}, row {number}: a quote (") is never closed. Close it or remove it.') from error


def _workbook_rows(data: bytes, path: Path) -> Iterator[Row]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no readings
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        yield from _sheet_rows(next((sheet for sheet in sheets if _holds_table(sheet)), sheets[0]))
    except Exception as error:  # a damaged archive fails in zipfile, in the XML parser or in openpyxl
        raise TreeflashError(f"{path} is damaged, or is not an Excel workbook. {_SAVE_AS}") from error


def _holds_table(sheet: Any) -> bool:
    rows = islice(_filled(_sheet_rows(sheet)), SAMPLE_ROWS)
    return sum(sum(map(bool, cells)) > 1 for _, cells in rows) > 1


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a wrong size
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, [_cell_text(cell) for cell in cells]


def _cell_text(cell: Any) -> str:
    if type(cell.value) not in (int, float):
        return "" if cell.value is None else without_prefix(str(cell.value))
    number = Decimal(repr(cell.value))
    if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        number = number.scaleb(2)  # as the sheet shows it, and as its CSV holds it
    # A fourth decimal, so that 1.234 cannot be taken for a thousand and more.
    return f"{number:.4f}" if number.as_tuple().exponent == -3 else f"{number:f}"
