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
    r"^\d[\d_-]*[ _-]+|(?<!\d)\..*|(?:[ _(-]+(?:take|trial|rep|sample))?[ _(-]*\d(?:[\d _.:)-]|T\d)*$", re.I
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
    if class_from == "folder":
        return path.absolute().parent.name
    return path.stem if class_from == "whole-name" else _TAKE.sub("", path.stem) or path.stem * (class_from == "name")


def _class_from(paths: Sequence[Path]) -> str:
    """Which part of the paths tells the classes apart. Fails where more than one part could."""
    files = pd.DataFrame({part: [_class(path, part) for path in paths] for part in ("folder", "whole-name", "rest")})
    n_folders, n_whole, n_names = files.nunique()
    n_pairs = len(files.drop_duplicates(["folder", "rest"]))
    is_numbered = (files["rest"] != files["whole-name"]).groupby(files["rest"]).any()
    are_rounds = len({_TAKE.sub("", folder) for folder in files["folder"]}) == 1  # day1 and day2, or only one folder
    if n_names == 1:
        if not are_rounds:
            return "folder"
    elif n_names == n_folders == n_pairs and is_numbered.any():
        return "folder"
    elif are_rounds or n_names == n_folders == n_pairs or (n_pairs > n_names and not is_numbered.any()):
        if is_numbered.all() and all(files["rest"]):
            return "name"
        if n_names == n_whole:  # co2.csv beside air.csv
            return "whole-name"
    choices = {
        part: list(dict.fromkeys(_class(path, part) for path in paths)) for part in ("folder", "name", "whole-name")
    }
    ways = {tuple(found): part for part, found in reversed(choices.items()) if len(found) > 1}
    cures = "".join(
        f", or --class-from {part} for {excerpt(', '.join(found), 40)}" for found, part in reversed(ways.items())
    )
    raise TreeflashError(f"The files' names do not show what the classes are. Give --target a column{cures}.")
