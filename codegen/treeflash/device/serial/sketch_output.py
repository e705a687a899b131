"""Rows from the lines of any sketch that prints numbers, among its banners, messages and restarts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from treeflash.support.errors import TreeflashError
from treeflash.support.names import distinct
from treeflash.support.text import guess_separator
from treeflash.tables.logs.lines import Line, read_line, readings_in
from treeflash.tables.logs.named import gathered, taking_turns
from treeflash.tables.values.cells import is_reading, split_unit

_REPEATS = 5  # after which a kind of line is taken for the readings; a banner can repeat one three times
_MOST_HELD = 1000
_COUNTDOWN_SECONDS = 15  # for which a lone number may yet be a countdown or a count of retries

Shape = tuple[tuple[str, ...], tuple[bool, ...]]  # a line's names, and which of its cells are readings


@dataclass(frozen=True)
class Row:
    time: float  # as time.time() gives it
    cells: Sequence[str]


class Sketch:
    """`columns` are the names to use whatever the lines say, and `usual` those for lines that say none."""

    def __init__(self, columns: Sequence[str] = (), usual: Sequence[str] = ()) -> None:
        self.columns = list(columns)
        self._usual = list(usual)
        self._headers: dict[tuple[str, int], list[str]] = {}  # by separator and width
        self._held: list[tuple[Shape, str, Row]] = []  # with its separator
        self._cycle: list[Shape] = []  # the lines that make one row
        self._begun: list[Row] = []
        self._is_first = True

    @property
    def n_held(self) -> int:
        """Roughly how many rows wait until it is clear which lines are the readings."""
        return max(Counter(shape for shape, _, _ in self._held).values(), default=0)

    def hear(self, text: str, time: float) -> list[Row]:
        line, separator = read_line(text), guess_separator([text]) or ""
        is_first, self._is_first = self._is_first, False
        names, cells = line.names, _cells(line)
        shape = names, tuple(map(is_reading, cells))
        if not any(shape[1]):
            if separator and not names and not self._cycle:
                self._headers[separator, len(cells)] = cells
            return []
        if is_first:  # the port may have opened in the middle of it
            return []
        if self._cycle:
            return self._assemble(shape, Row(time, cells))
        if names or self._may_be_bare_readings(shape[1], separator):
            self._held.append((shape, separator, Row(time, cells)))
        return self.settle() if self._is_clear() else []

    def settle(self) -> list[Row]:
        """Decides from the lines that it holds, however few, and gives their rows."""
        if not self._held:
            return []
        self._cycle = self._find_cycle()
        self._name_columns()
        held, self._held = self._held, []
        return [row for shape, _, part in held for row in self._assemble(shape, part)]

    def _is_clear(self) -> bool:
        if len(self._held) >= _MOST_HELD:
            return True
        if self.n_held < _REPEATS:
            return False
        cycle, waited = self._find_cycle(), self._held[-1][2].time - self._held[0][2].time
        is_expected = any(name in (self.columns or self._usual) for name in cycle[0][0])
        return _width(cycle) > 1 or is_expected or waited >= _COUNTDOWN_SECONDS

    def _latest(self) -> list[tuple[Shape, float]]:
        """The lines, and their times, that go back to where one kind has come often enough."""
        counts: Counter[Shape] = Counter()
        lines = []
        for shape, _, row in reversed(self._held):
            lines.append((shape, row.time))
            counts[shape] += 1
            if counts[shape] == _REPEATS:
                break
        return lines[::-1]

    def _may_be_bare_readings(self, are_readings: tuple[bool, ...], separator: str) -> bool:
        """`Error 5` is a message, and so is a line of another width than --columns."""
        return (all(are_readings) or bool(separator)) and len(are_readings) == len(self.columns or are_readings)

    def _find_cycle(self) -> list[Shape]:
        latest = self._latest()
        shapes = [shape for shape, _ in latest]
        regular = taking_turns(shapes[::-1], Counter(reversed(shapes)).most_common(1)[0][0])
        named = [shape for shape in regular if shape[0]]
        bare = max((shape for shape in regular if not shape[0]), key=lambda shape: len(shape[1]), default=None)
        if bare and (self.columns or len(bare[1]) > sum(len(names) for names, _ in named)):
            return [bare]
        # Libraries' examples print each reading on a line of its own. A row then starts after the longest pause.
        lines = [(shape, time) for shape, time in latest if shape in named]
        pauses = {shape: after - before for (_, before), (shape, after) in pairwise(lines)}
        order = list(dict.fromkeys(shape for shape, _ in reversed(lines)))[::-1]
        first = order.index(max(order, key=lambda shape: pauses.get(shape, 0)))
        return order[first:] + order[:first]

    def _name_columns(self) -> None:
        width = _width(self._cycle)
        separator = next(mark for shape, mark, _ in self._held if shape == self._cycle[0])
        names = self.columns or [name for names, _ in self._cycle for name in names]
        names = names or self._headers.get((separator, width)) or self._usual
        if len(names) != width or not all(names):
            example = ",".join(f"name{number}" for number in range(1, width + 1))
            cause = f"not the {len(names)} of {', '.join(names)}" if names else "with no names"
            raise TreeflashError(f"The board prints {width} readings at a time, {cause}. Add --columns {example}.")
        self.columns = distinct(names)

    def _assemble(self, shape: Shape, part: Row) -> list[Row]:
        parts = gathered(self._begun, self._cycle, shape, part)
        return [Row(parts[0].time, [cell for one in parts for cell in one.cells])] if parts else []


def _width(cycle: Sequence[Shape]) -> int:
    return sum(len(are_readings) for _, are_readings in cycle)


def _cells(line: Line) -> list[str]:
    cells = [reading for cell in line.cells for reading in ([cell] if line.names else readings_in(cell))]
    if not line.names and cells[-1:] == [""]:
        cells.pop()  # a separator ends the line
    # Behind a minus sign, a unit such as m/s^2 would look like a formula to a spreadsheet.
    return [cell if split_unit(cell)[1].isalpha() else split_unit(cell)[0] for cell in cells]
