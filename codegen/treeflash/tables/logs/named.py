"""Logs in which each value carries its name, with a reading on one line or on several."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from treeflash.tables.logs.lines import Line, named_line, read_line
from treeflash.tables.logs.remarks import Row, Skipped
from treeflash.tables.values.cells import is_quantity

Names = tuple[str, ...]


def taking_turns(kinds: list[Any], usual: Any) -> list[Any]:
    """The kinds of line that come about as often as the usual one, and between its lines, as a countdown does not."""
    counts = Counter(kinds)
    often = [kind for kind in counts if counts[kind] >= max(2, min(counts[usual] - 1, 0.8 * counts[usual]))]
    turns = [one for one in often if one in kinds[kinds.index(usual) :] and usual in kinds[kinds.index(one) :]]
    return turns or [usual]


def gathered(begun: list[Any], cycle: list[Any], kind: Any, part: Any) -> list[Any]:
    """Adds a line to the `begun` ones. Gives them once there is one of each kind in `cycle`, in its order."""
    if kind in cycle and kind != cycle[len(begun)]:
        begun.clear()  # a line was lost
    if kind == cycle[len(begun)]:
        begun.append(part)
    return [begun.pop(0) for _ in cycle] if len(begun) == len(cycle) else []


def usual_lines(sample: list[str]) -> list[Names]:
    """The names on each line of a reading, or none if most lines of readings have no names."""
    lines = list(map(read_line, sample)) if any(map(named_line, sample)) else []
    kinds = [line.names for line in lines if line.has_reading]
    if sum(map(bool, kinds)) <= max(len(kinds) / 2, len(sample) / 4):
        return []
    usual = max(reversed(kinds), key=lambda names: kinds.count(names) * len(names))
    others = [line.names for line in lines if line.names and not line.is_object and set(usual).isdisjoint(line.names)]
    return taking_turns([line.names for line in lines if line.names in (usual, *others)], usual)


def named_rows(lines: Iterable[str], cycle: list[Names], names: list[str], skipped: Skipped) -> Iterator[Row]:
    """Adds each name to `names` when it first appears."""
    begun: list[tuple[int, Line]] = []
    unused: dict[int, str] = {}
    for number, text in enumerate(lines, 1):
        unused[number] = text
        if not (line := named_line(text)):
            continue
        is_row = len(cycle) == 1 and _is_whole(line, cycle[0], names)
        if parts := [(number, line)] if is_row else gathered(begun, cycle, line.names, (number, line)):
            cells = {"timestamp": parts[0][1].time} if parts[0][1].time else {}
            for at, part in parts:
                cells.update(zip(part.names, part.cells, strict=True))
                del unused[at]
            names[:] = dict.fromkeys([*names, *cells])
            yield parts[0][0], [cells.get(name, "") for name in names]
    for number, text in unused.items():
        skipped.add(number, [text])


def _is_whole(line: Line, usual: Names, known: list[str]) -> bool:
    """Whether it is a reading, though it may lack some of the usual names, or have others."""
    if line.is_object or line.names == usual:
        return line.has_reading or not set(usual).isdisjoint(line.names)
    new = [name for name in line.names if name not in usual and name not in known]
    is_cut = bool(new) and any(name.endswith(new[0]) for name in usual if name not in line.names)
    is_two_lines = any(f"{name} (2)" in new for name in usual)  # the line end between them was lost
    has_reading = any(name in usual and is_quantity(cell) for name, cell in zip(line.names, line.cells, strict=True))
    return has_reading and not is_cut and not is_two_lines
