"""Tells the header and the readings from the titles and notes above them."""

from collections import Counter
from itertools import zip_longest

from treeflash.tables.logs.remarks import Row
from treeflash.tables.values.cells import clean, is_number, is_word, split_unit


def find_header(sample: list[Row]) -> tuple[list[str], int]:
    """The cells of the row of names, or none if the table has no header, and the position of the first row after it."""
    rows = _without_units([cells for _, cells in sample])
    filled = [sum(map(bool, row)) for row in rows]
    usual, wide = _wide_rows(rows)
    numeric = numeric_columns(rows)

    # Words above the columns of numbers. Of several such rows, the one with the most different words holds the names.
    wordy = [at for at in wide if _names_numbers(rows[at], numeric)]
    readings = [at for at in wide if filled[at] >= usual and at not in wordy]
    if numeric and (above := [at for at in wordy if len(readings) < 2 or at < readings[1]]):
        width = max((len(rows[at]) for at in readings[1:]), default=max(filled))

        def likeness(at: int) -> tuple[bool, int, bool]:
            follows_gap = at > 0 and sample[at][0] > sample[at - 1][0] + 1
            return filled[at] <= width, len(set(rows[at]) - {""}), follows_gap

        header = max(above, key=likeness)
        start = header + 1
        while start + 1 < len(rows) and _holds_units(rows[start], numeric):
            start += 1
        return sample[header][1], start

    first = next(at for at in wide if filled[at] >= usual - 1)
    if numeric and not _names_with_numbers(rows[first], rows[first + 1 :]):
        return [], wide[0]
    return sample[first][1], first + 1


def numeric_columns(sample: list[list[str]]) -> list[int]:
    rows = _without_units(sample)
    columns = zip_longest(*(rows[at] for at in _wide_rows(rows)[1]), fillvalue="")
    return [at for at, cells in enumerate(columns) if sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))]


def _wide_rows(rows: list[list[str]]) -> tuple[int, list[int]]:
    """How many cells a row of readings usually fills, and the positions of the rows that come near that."""
    filled = [sum(map(bool, row)) for row in rows]
    with_numbers = [count for count, row in zip(filled, rows, strict=True) if any(map(is_number, row))]
    usual = Counter(reversed(with_numbers if 4 * len(with_numbers) > len(rows) else filled)).most_common(1)[0][0]
    return usual, [at for at, count in enumerate(filled) if count >= min(usual, max(2, usual / 2))]


def _without_units(sample: list[list[str]]) -> list[list[str]]:
    """Clean cells, less the unit that half of a column's cells end in."""
    rows = [list(map(clean, cells)) for cells in sample]
    for at, cells in enumerate(list(zip_longest(*rows, fillvalue=""))):
        parts = list(map(split_unit, cells))
        for usual, count in Counter(unit for _, unit in parts if unit).most_common(1):
            for row, (number, unit) in zip(rows, parts, strict=True):
                if unit == usual and count >= max(2, len(rows) / 2):
                    row[at] = number
    return rows


def _names_numbers(row: list[str], numeric: list[int]) -> bool:
    return not any(map(is_number, row)) and any(is_word(row[at]) for at in numeric if at < len(row))


def _holds_units(row: list[str], numeric: list[int]) -> bool:
    """One bare word is not enough: it may be a stray one in the first reading."""
    units = {at: cell for at, cell in enumerate(row) if cell not in ("", "-")}
    if not all(map(is_word, units.values())):
        return False
    over_numbers = [cell for at, cell in units.items() if at in numeric]
    if len(over_numbers) == len(units):
        return len(units) > 1 or all(cell[0] in "([°º%" for cell in over_numbers)
    return len(set(over_numbers)) > 1  # the same word twice, beside other text, is a reading that failed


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
