"""Parts the rows into those to learn from and those to test on, for the test and for each fold."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split

from treeflash.support.errors import TreeflashError
from treeflash.training.settings import SplitKind

FOLDS = 5

Positions = NDArray[np.intp]
Fold = tuple[Positions, Positions]
"""The rows to learn from, and those to test on."""


@dataclass(frozen=True, eq=False)
class Split:
    """Each array has a number for each row."""

    kind: SplitKind
    seed: int
    classes: Positions  # all 0 for regression
    copies: Positions  # rows that share one stay together
    blocks: Positions  # likewise, and each class's blocks are dealt out in this order; a random split needs none
    reason: str = ""
    group: str | None = None
    spans: Positions | None = None  # of windows: each one's first and last sample, in rising order

    def __len__(self) -> int:
        return len(self.classes)

    def of(self, rows: Positions) -> "Split":
        part = replace(self, classes=self.classes[rows], copies=self.copies[rows], blocks=self.blocks[rows])
        return part if self.spans is None else replace(part, spans=self.spans[rows])

    @property
    def n_copies(self) -> int:
        return int((self._originals != np.arange(len(self))).sum())

    def hold_out(self, size: float) -> Fold:
        """`size` is a share or, from 1 up, a number of rows. Whole blocks and copies can only come near it."""
        order = np.arange(len(self))
        if not size:
            return order, order[:0]
        n_test = int(size) if size >= 1 else math.ceil(size * len(self))
        fewest = len(np.unique(self.classes))
        if min(n_test, len(self) - n_test) < fewest:
            raise TreeflashError(
                f"Cannot test on {n_test:,} of {len(self):,} rows: training and test each need at least {fewest}. "
                "Add rows or change --test-size; 0 trains on them all."
            )
        if self.kind == "random":
            strata = self.classes if fewest > 1 else None
            learn, test = train_test_split(order, test_size=n_test, stratify=strata, random_state=self.seed)
            order, is_test = np.concatenate([learn, test]), np.isin(order, test)
        else:
            blocks = self._blocks
            is_last = (blocks["place"] > 1 - n_test / len(self)) | (blocks["turn"] == blocks["turns"] - 1)
            is_test = self._by_row(is_last & (blocks["turn"] > 0))
        is_test = self._with_copies(is_test)
        if not is_test.any():
            why = f"each class is in one {self.kind} only. Use another --split"
            why = why if self.kind in ("file", "group") else "too few of the rows differ. Add rows"
            raise TreeflashError(f"Nothing is left to test on: {why}, or --test-size 0 to train on them all.")
        return self._apart(order[~is_test[order]], order[is_test[order]])

    def folds(self) -> list[Fold]:
        """Fewer than five only where the rows cannot fill five."""
        if self.kind == "random":
            numbers = self._shuffled_folds()
        else:
            blocks = self._blocks
            # A class with one block could not be learnt in the fold that tests it, so it is split by time.
            if self.kind != "time" and (is_alone := self._by_row(blocks["turns"] == 1)).any():
                by_time = np.where(is_alone, self.blocks.max() + 1 + np.arange(len(self)), self.blocks)
                return replace(self, kind="time", blocks=by_time).folds()
            numbers = self._by_row((blocks["turn"] + 0.5) * min(FOLDS, blocks["turns"].max()) // blocks["turns"])
        numbers = numbers[self._originals]
        if len(used := np.unique(numbers)) < 2:
            raise TreeflashError(f"{len(self)} training rows are too few to cross-validate. Add more, or --max-depth.")
        return [self._apart(np.flatnonzero(numbers != number), np.flatnonzero(numbers == number)) for number in used]

    def _apart(self, learn: Positions, test: Positions) -> Fold:
        """Without learning from any window that shares a sample with a tested one."""
        if self.spans is None:
            return learn, test
        (first, last), (first_tested, last_tested) = self.spans[learn].T, self.spans[test].T
        learn = learn[np.searchsorted(first_tested, last, "right") == np.searchsorted(last_tested, first)]
        if not learn.size:
            raise TreeflashError("Too few windows are apart to test on. Record for longer, or shorten --window.")
        return learn, test

    def _shuffled_folds(self) -> Positions:
        counts = np.unique(self.classes, return_counts=True)[1]
        most = counts.max() if len(counts) > 1 else len(self) // 2
        numbers = np.zeros(len(self), np.intp)
        if most > 1:
            kind = StratifiedKFold if len(counts) > 1 else KFold
            splitter = kind(min(FOLDS, most), shuffle=True, random_state=self.seed)
            with warnings.catch_warnings(action="ignore"):  # that a class with under five rows is not in every fold
                for number, (_, held) in enumerate(splitter.split(self.classes, self.classes)):
                    numbers[held] = number
        return numbers

    @cached_property
    def _originals(self) -> Positions:
        """For each row, the first of its copies."""
        _, first, numbers = np.unique(self.copies, return_index=True, return_inverse=True)
        return first[numbers]

    @cached_property
    def _blocks(self) -> pd.DataFrame:
        """Each block's `turn` among its class's `turns`, and the `place` of its middle in that class, from 0 to 1."""
        rows = pd.DataFrame({"block": self.blocks, "class": self.classes}).iloc[np.unique(self._originals)]
        blocks = rows.groupby("block")["class"].agg(["size", "min", "max"])
        # Where a block holds several classes, all the blocks are dealt out as one class.
        by_class = blocks["size"].groupby(blocks["min"] * blocks["min"].equals(blocks["max"]))
        place = (by_class.cumsum() - blocks["size"] / 2) / by_class.transform("sum")
        return pd.DataFrame({"place": place, "turn": by_class.cumcount(), "turns": by_class.transform("size")})

    def _by_row(self, by_block: pd.Series) -> np.ndarray:
        return np.asarray(by_block.reindex(self.blocks[self._originals]))

    def _with_copies(self, is_test: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Copies follow their original, unless that leaves a class with nothing to learn from."""
        moved = is_test[self._originals]
        for lost in np.setdiff1d(self.classes[~is_test], self.classes[~moved]):
            moved[self.copies == self.copies[np.argmax(self.classes == lost)]] = False
        return moved
