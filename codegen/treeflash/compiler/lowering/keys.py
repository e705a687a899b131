"""Chooses the readings that nested if/else in C converts to keys before it compares them.

A key is an integer that sorts in the same order as the float, with one fixed value for NaN. It costs about three
instructions per prediction, or six if thresholds have both signs. Without it, every split that NaN can reach needs a
second comparison, which takes little time but doubles the split's flash.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from treeflash.compiler.ir import Tree
from treeflash.compiler.lowering.branches import mean_path_length
from treeflash.compiler.lowering.inputs import Inputs, by_threshold
from treeflash.compiler.passes import missing_reaches

# As measured on the 32-bit chips, roughly.
_SPLIT_BYTES, _CHECK_BYTES = 13, 14
_SPLIT_INSTRUCTIONS, _KEY_INSTRUCTIONS = 4, 3
_MIN_CHECKS_SAVED = 8  # or the key is not worth its own flash and lines
_MAX_FEATURES = 256  # keys take stack


@dataclass(frozen=True)
class Keys:
    columns: list[int]
    for_every_feature: bool = False
    for_every_threshold: bool = True
    span: ClassVar = (2.0**-63, 2.0**63)  # the threshold magnitudes that keys of both signs can be compared with

    @property
    def cover_all_splits(self) -> bool:
        return self.for_every_feature and self.for_every_threshold


def choose_keys(trees: Sequence[Tree], inputs: Inputs) -> Keys:
    if not inputs.may_compare_nan or len(inputs.features) > _MAX_FEATURES:
        return Keys([])
    checked = np.concatenate([tree.feature[missing_reaches(tree) & by_threshold(tree)] for tree in trees])
    checks = np.bincount(checked, minlength=len(inputs.features))
    # A key is worth making if it saves a larger fraction of the flash than it adds to the time.
    saved = _CHECK_BYTES * checks / (_CHECK_BYTES * checks.sum() + _SPLIT_BYTES * sum(map(len, trees)) / 2)
    time = _SPLIT_INSTRUCTIONS * max(sum(map(mean_path_length, trees)), 1)
    added = _KEY_INSTRUCTIONS * (1 + inputs.negative_thresholds) / time
    columns = np.flatnonzero((saved >= added) & (checks >= _MIN_CHECKS_SAVED)).tolist()
    absolute = np.abs(np.concatenate([tree.threshold[by_threshold(tree)] for tree in trees]))
    fit = not inputs.negative_thresholds or not np.any(np.isfinite(absolute) & (absolute != absolute.clip(*Keys.span)))
    # A feature can have thresholds and no check: an earlier split on its category may have removed NaN.
    compared = {column for tree in trees for column in tree.feature[by_threshold(tree)].tolist()}
    return Keys(columns, bool(columns) and compared == set(columns), fit)
