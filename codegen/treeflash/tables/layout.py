"""Tells the header and the readings from the titles, notes and totals around them."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

from treeflash.tables.cells import clean, is_number, is_word
from treeflash.tables.files import Row

_TOTALS = {"total", "totals", "totales", "grand total", "total general", "sum", "suma", "promedio", "合计", "总计"}


def find_header(sample: list[Row]) -> tuple[list[str], int]:
    """The names, or none if the table has no header, and the position of the first row of readings."""
    rows = [[clean(cell) for cell in cells] for _, cells in sample]
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(reversed(filled)).most_common(1)[0][0]
    wide = [at for at, count in enumerate(filled) if count >= min(usual, max(2, usual / 2))]
    columns = list(zip_longest(*(rows[at] for at in wide), fillvalue=""))
    numeric = [at for at, cells in enumerate(columns) if sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))]

    # Words above the columns of numbers. Of several such rows, the fullest holds the names.
    wordy = [at for at in wide if _names_numbers(rows[at], numeric)]
    readings = [at for at in wide if filled[at] >= usual and at not in wordy]
    if numeric and (above := [at for at in wordy if len(readings) < 2 or at < readings[1]]):
        header = max(above, key=lambda at: (filled[at], at > 0 and sample[at][0] > sample[at - 1][0] + 1))
        has_units = header + 2 < len(rows) and _holds_units(rows[header + 1], numeric)
        return rows[header], header + 1 + has_units

    first = next(at for at in wide if filled[at] >= usual - 1)
    if numeric and not _names_with_numbers(rows[first], rows[first + 1 :]):
        return [], wide[0]
    return rows[first], first + 1


def without_remarks(rows: Iterator[Row], header: list[str]) -> Iterator[Row]:
    """Drops the header that a logger repeats each time it starts, lone notes under a gap, and a last row of totals."""
    repeats = header if any(map(is_word, header)) else [None]
    last: Row | None = None
    totals = 0
    for number, cells in rows:
        if cells[0].strip() == repeats[0] and list(map(clean, cells)) == repeats:
            continue
        if last and number > last[0] + 1 and len(header) > 1 and _is_note(cells):
            continue
        if last:
            yield last
        last = number, cells
        totals += _is_total(cells)
    if last and not (totals == 1 and _is_total(last[1])):
        yield last


def _is_note(cells: list[str]) -> bool:
    return not any(map(str.strip, cells[1:])) and is_word(clean(cells[0]))


def _is_total(cells: list[str]) -> bool:
    return cells[0].strip(" :").casefold() in _TOTALS


def _names_numbers(row: list[str], numeric: list[int]) -> bool:
    return not any(map(is_number, row)) and any(is_word(row[at]) for at in numeric if at < len(row))


def _holds_units(row: list[str], numeric: list[int]) -> bool:
    """One bare word is not enough: it may be a stray one in the first reading."""
    units = {at: cell for at, cell in enumerate(row) if cell not in ("", "-")}
    if not all(at in numeric and is_word(cell) for at, cell in units.items()):
        return False
    return len(units) > 1 or all(cell[0] in "([°%" for cell in units.values())


def _names_with_numbers(row: list[str], below: list[list[str]]) -> bool:
    """Some tables number their columns, as pandas does, or name them after wavelengths or years."""
    names = [cell for cell in row if cell]
    if len(names) > 1 and names == [str(position) for position in range(len(names))]:
        return True
    numbers = [cell for cell in row if is_number(cell)]
    for at, cell in enumerate(row):
        column = [other[at] for other in below if at < len(other)]
        if is_word(cell) and column and all(map(is_number, column)):
            return True
        if is_word(cell) and cell not in column and len(set(column)) < len(column) and all(map(str.isdigit, numbers)):
            return True
    return False
