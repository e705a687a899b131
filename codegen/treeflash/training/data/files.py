"""The tables that `train` is given, as one."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mode

import pandas as pd

from treeflash.support.errors import TreeflashError
from treeflash.support.text import excerpt, fold
from treeflash.tables import columns_like, join_tables, match_column, source

_FILE_CLASS = "class"
_RECORDED_CLASS = "label"  # as `treeflash record` names it
_TABLE_NAME = re.compile(r"(?!readme|licen[cs]e|[.~]).*\.(csv|tsv|txt|log|dat|jsonl?|arff|xlsx)", re.I)
# A number or a date at either end, or an id after a dot, as Edge Impulse writes it.
_TAKE = re.compile(
    r"^\d[\d_-]*[ _-]+|(?<!\d)\..*"
    r"|(?:(?:^|[ _(-]+)(?:take|trial|rep|sample|recording|data|log))?[ _(-]*\d(?:[\d _.:)-]|T\d)*$",
    re.I,
)


def table_files(paths: Sequence[Path], say: Callable[[str], None]) -> tuple[Path, ...]:
    """With each folder replaced by the tables in and under it, take 2 before take 10."""
    files: list[Path] = []
    for path in paths:
        found = [file for file in path.rglob("*") if _TABLE_NAME.fullmatch(file.name)] if path.is_dir() else [path]
        found = [file for file in found if not any(part[0] == "." for part in file.relative_to(path).parts)]
        if not found:
            raise TreeflashError(f"{path} holds no CSV, TSV, xlsx, ARFF, JSON or text file. Give the tables' folder.")
        found.sort(key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))
        usual = mode(file.suffix.lower() for file in found)  # notes and settings lie among the takes
        files += [file for file in found if file.suffix.lower() == usual]
        if others := [file.name for file in found if file.suffix.lower() != usual]:
            say(f"Read only the {usual} files in {path}, and not {excerpt(', '.join(others))}.")
    return tuple(files)


def refuse_repeats(paths: Sequence[Path]) -> None:
    """A file that is given twice would be tested on itself."""
    seen = set()
    for path in paths:
        if path.resolve() in seen:
            raise TreeflashError(f"{path} is given twice. Give each table once; --test-size 0 marks the training rows.")
        seen.add(path.resolve())


def with_targets(
    tables: Sequence[pd.DataFrame], tests: Sequence[pd.DataFrame], targets: Sequence[str], class_from: str | None
) -> tuple[pd.DataFrame, pd.DataFrame | None, tuple[str, ...]]:
    """The joined tables, and their targets. Several with no column of answers get one from their files' paths."""
    table, test = join_tables(tables), join_tables(tests) if tests else None
    if not targets and not class_from and columns_like(table, _RECORDED_CLASS):
        return table, test, (_RECORDED_CLASS,)
    if len(tables) == 1 and not targets:
        raise TreeflashError("Give --target the column to predict, or give a table for each class.")
    if len(tables) == 1 or len(targets) > 1 or (targets and not class_from and columns_like(table, targets[0])):
        return table, test, tuple(targets)
    name = targets[0] if targets else _FILE_CLASS
    if columns_like(table, name):
        raise TreeflashError(f"The tables have a column {name!r}. Give it as --target, or give --target a new name.")
    if targets and difflib.get_close_matches(fold(name), map(fold, table), cutoff=0.75):
        match_column(table, name)  # fails, and names the column that was meant
    class_from = class_from or _class_from([Path(source(each)) for each in tables])
    classes = {source(each): _class(Path(source(each)), class_from) for each in [*tables, *tests]}
    table[name] = table.index.get_level_values(0).map(classes)
    if test is not None and not columns_like(test, name):
        test[name] = test.index.get_level_values(0).map(classes) if len(tests) > 1 else classes[source(test)]
    takes = Counter(classes[source(each)] for each in tables)
    takes.update(classes[file] for file, starts in table.attrs["takes"].items() for _ in starts)
    listed = ", ".join(f"{label} ({n} take{'s' * (n > 1)})" for label, n in sorted(takes.items()))
    whose = "folders" if class_from == "folder" else "files"
    table.attrs |= {"file_class": name, "takes_by_class": f", which are the {whose}' names: {listed}"}
    return table, test, (name,)


def _class(path: Path, class_from: str) -> str:
    name = _TAKE.sub("", path.stem) or path.stem
    return {"folder": path.parent.resolve().name, "name": name, "whole-name": path.stem}[class_from]


def _class_from(paths: Sequence[Path]) -> str:
    """Which part of the paths tells the classes apart. Fails where more than one part could."""
    folders, stems = ([_class(path, part) for path in paths] for part in ("folder", "whole-name"))
    names = [_TAKE.sub("", stem) for stem in stems]
    numbered = {name for name, stem in zip(names, stems, strict=True) if name != stem}
    n_names, n_stems, n_pairs = len(set(names)), len(set(stems)), len(set(zip(folders, names, strict=True)))
    are_rounds = len({_TAKE.sub("", folder) for folder in folders}) == 1  # day1 and day2, or only one folder
    pair_up = n_names == len(set(folders)) == n_pairs > 1  # walk/walk1.csv and run/run1.csv
    # speed1.csv and speed2.csv in every folder could be classes, and take1.csv and take2.csv could not.
    say_nothing = n_names == 1 and (not names[0] or n_stems in (1, len(paths)))
    if (say_nothing and not are_rounds) or (pair_up and numbered):
        return "folder"
    if n_names > 1 and (are_rounds or pair_up or (n_pairs > n_names > len(numbered))):
        if len(numbered) == n_names and all(names):
            return "name"
        if n_names == n_stems:  # co2.csv beside air.csv
            return "whole-name"
    cures: dict[str, str] = {}
    for part in ("folder", "name", "whole-name"):
        if len(classes := dict.fromkeys(_class(path, part) for path in paths)) > 1:
            cures.setdefault(listed := excerpt(", ".join(classes), 40), f", or --class-from {part} for {listed}")
    raise TreeflashError(f"The paths do not show the classes. Give --target a column{''.join(cures.values())}.")
