"""The lines of a file that hold no reading: what a board says between rows, and what a person adds under them."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from treeflash.tables.values.cells import clean, is_quantity, is_word

Row = tuple[int, list[str]]
"""The number that an editor shows beside a row, and its cells."""

_SHOWN = 5
_LONGEST_SHOWN = 60
_MOST_CLOSING_ROWS = 12
_LONGEST_LABEL = 5  # words

_SUMMARIES = {
    *("total", "totals", "subtotal", "sum", "mean", "means", "average", "averages", "avg"),
    *("totales", "suma", "media", "medias", "promedio", "promedios", "valor medio", "valores medios"),
    *("合计", "总计", "平均", "平均值", "均值", "平均数"),
}
# Alone, one of these may be a name or a class.
_STATISTICS = _SUMMARIES | {
    *("min", "max", "minimum", "maximum", "median", "count", "sd", "std", "stdev", "std dev", "standard deviation"),
    *("mín", "máx", "mínimo", "máximo", "mediana", "desviación", "desviación típica", "desviación estándar"),
    *("variance", "varianza", "desv típica", "desv estándar", "desvest", "minimo", "maximo"),
    *("最小值", "最大值", "中位数", "标准差", "方差"),
}


@dataclass
class Skipped:
    """Counts the lines that were passed over, and keeps the first few different ones."""

    count: int = 0
    examples: dict[str, int] = field(default_factory=dict)  # and where each first stands

    def add(self, number: int, cells: Iterable[str]) -> None:
        self.count += 1
        text = ", ".join(filter(None, map(clean, cells)))
        self.examples.setdefault(text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}...", number)
        if len(self.examples) > _SHOWN:
            del self.examples[max(self.examples, key=self.examples.__getitem__)]

    def wording(self, source: str) -> str:
        if not self.count:
            return ""
        lines = "1 line that holds" if self.count == 1 else f"{self.count:,} lines that hold"
        shown = [
            f"  row {self.examples[text]}: {text!r}" for text in sorted(self.examples, key=self.examples.__getitem__)
        ]
        return "\n".join([f"Skipped {lines} no reading in {source}{', such as' * (len(shown) < self.count)}:", *shown])


@dataclass(frozen=True)
class Shape:
    """What a whole row of readings looks like."""

    header: list[str]  # as the file has it, if it has one
    width: int
    numeric: list[int]  # the positions of the columns of numbers
    separator: str | None

    def is_message(self, cells: list[str]) -> bool:
        """A stray word in a row that is otherwise whole is no message: it is left to fail its column."""
        if self.separator is None:  # a workbook leaves off the empty cells at a row's end
            cells = cells + [""] * (self.width - len(cells))
        if len(cells) == self.width and (self.numeric[:1] != [0] or cells[0].lstrip(" -")[:1].isdigit()):
            return False  # quickly, since this sees every row
        cells = list(map(clean, cells))
        if not self.numeric or self.width == 1 or len(set(self.header) & set(filter(None, cells))) > 1:
            return False
        has_number = any(map(is_quantity, cells))
        words = [at for at in self.numeric if at < len(cells) and is_word(cells[at]) and not is_quantity(cells[at])]
        if len(cells) < self.width:
            return bool(words) or not has_number
        if len(cells) > self.width:
            return not has_number or (self.separator == " " and words[:1] == [0])
        # As wide as a row by chance, or because a spreadsheet has padded it.
        is_phrase = " " in cells[0] or self.separator == " " or not any(cells[1:])
        return len(self.numeric) > 1 and words[:1] == [0] and is_phrase and not has_number


def without_remarks(rows: Iterable[Row], shape: Shape, skipped: Skipped) -> Iterator[Row]:
    """Drops messages, the header that a logger repeats each time it starts, and lone notes under a gap."""
    repeats = shape.header if any(map(is_word, shape.header)) else [None]
    last = 0
    for number, cells in rows:
        is_header = cells[0].strip() == repeats[0] and list(map(clean, cells)) == repeats
        is_note = 0 < last < number - 1 and len(shape.header) > 1 and _is_note(cells)
        if is_header or is_note or shape.is_message(cells):
            skipped.add(number, cells)
        else:
            last = number
            yield number, cells


def without_summaries(rows: Iterable[Row], shape: Shape, skipped: Skipped) -> Iterator[Row]:
    """Drops the closing rows of totals and means. `media` is also a class, so a word that other rows hold stays."""
    wordy = [at for at in range(shape.width) if at not in shape.numeric]
    seen: set[str] = set()
    tail: deque[Row] = deque()
    for row in rows:
        tail.append(row)
        if len(tail) > _MOST_CLOSING_ROWS:
            cells = tail[0][1]
            seen.update(word for at in wordy if at < len(cells) and _names(word := _plain(cells[at]), _STATISTICS))
            yield tail.popleft()
    closing: list[Row] = []
    while len(tail) > 1 and _names(word := _label(tail[-1][1])[1], _STATISTICS) and word not in seen:
        if any(word == _plain(cell) for _, cells in list(tail)[:-1] for cell in cells):
            break
        closing.insert(0, tail.pop())
    labels = [_label(cells) for _, cells in closing]
    is_summary = any(_names(word, _SUMMARIES) or at in shape.numeric for at, word in labels)
    yield from tail
    for row in closing:
        if is_summary:
            skipped.add(*row)
        else:
            yield row


def _names(label: str, figures: set[str]) -> bool:
    """Alone, or in a short phrase such as `daily average` or `日平均值`."""
    words = label.split()
    parts = [label, *words] if label.isascii() else [label, *words, label[:2], label[-2:], label[-3:]]
    return len(words) <= _LONGEST_LABEL and not figures.isdisjoint(parts)


def _is_note(cells: list[str]) -> bool:
    return not any(map(str.strip, cells[1:])) and is_word(clean(cells[0]))


def _plain(cell: str) -> str:
    return cell.replace(".", "").partition("(")[0].strip(" :：").casefold()


def _label(cells: list[str]) -> tuple[int, str]:
    """A row's one word, or the one that it starts with. A row with a date or a name before it is no summary."""
    words = [(at, _plain(cell)) for at, cell in enumerate(map(clean, cells)) if is_word(cell) and not is_quantity(cell)]
    return words[0] if len(words) == 1 or (words and words[0][0] == 0) else (0, "")
