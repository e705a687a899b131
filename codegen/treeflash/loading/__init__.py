"""Model files."""

from os import PathLike
from typing import Any

import joblib

from treeflash.errors import TreeflashError


def load(path: str | PathLike[str], trust: bool = False) -> Any:
    try:
        return joblib.load(path)
    except Exception as error:
        raise TreeflashError(f"Cannot read {path}: {error}") from error
