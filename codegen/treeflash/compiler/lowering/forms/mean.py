"""A mean that must break ties as the estimator does: forests with mixed leaves, AdaBoost, IsolationForest.

The code saves the leaf that each tree reaches, and adds the leaves in fixed point. Only in a near-tie does it repeat
the estimator's float64 sum. A forest in C if/else first tries a faster count of rounded votes (`quick_count.py`).
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from treeflash.compiler.ir import Model, Sum, Tree
from treeflash.compiler.lowering.forms.form import Form, Target, is_forest
from treeflash.compiler.lowering.forms.quick_count import QuickCount, plan_quick_count
from treeflash.compiler.lowering.forms.scores import Scores, in_fixed_point, scaled_cutoffs, uneven_leaves
from treeflash.compiler.passes import share_leaves

# A sample weighs 2 ** 30 // total, less some bits. These limits keep the error in a probability under 1e-5.
_WEIGHT_BITS, _TOTAL_BITS, _MAX_TREES = 30, 13, 2**11 - 1
_SMALLEST_LEAF = 1e-270  # the software float64 has no subnormal numbers


@dataclass(frozen=True)
class Counts:
    """Leaves as small counts over their total, which take few bytes and give the float64 values back exactly.

    A leaf's record is its total, then `count << class_bits | class` for each class that has any. Each of those takes
    7 bits a byte, highest first, with the top bit set while more follow.
    """

    records: bytes
    starts: list[int]  # of each row's record
    class_bits: int
    shift: int  # the bits that a sample's weight loses, to make room for the sum
    weight_bits: ClassVar = _WEIGHT_BITS
    total_bits: ClassVar = _TOTAL_BITS


@dataclass(frozen=True, eq=False, kw_only=True)
class Mean(Form):
    """A leaf's number is its row; or, with counts and no quick count, where its record starts."""

    template: ClassVar = "mean"
    scores: Scores
    exact: NDArray[np.number]  # the rows, as the estimator has them
    terms: NDArray[np.int64] | None  # the rows in fixed point, unless there are counts
    counts: Counts | None
    quick: QuickCount | None
    majority: int | None  # a class that reaches this sum has won, whatever the rounding

    def description(self, tree: Tree, leaf: int) -> str:
        return self._in_words(self.exact[self._rows.get(leaf, leaf)])

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {start: row for row, start in enumerate(self.counts.starts)} if self.counts and not self.quick else {}

    @property
    def size(self) -> int:
        return len(self.counts.records) if self.counts else 12 * self.exact.size

    @property
    def negative_leaves(self) -> bool:
        return bool(self.exact.min() < 0)

    @property
    def divisor_parts(self) -> tuple[int, int]:
        """The estimator's divisor, as an odd whole number and a power of two."""
        assert isinstance(self.model.rule, Sum)
        top, bottom = float(self.model.rule.divisor).as_integer_ratio()
        return top // (top & -top), (top & -top).bit_length() - bottom.bit_length()

    @property
    def exact_shift(self) -> int:
        """Every leaf, times two to this power, is a whole number."""
        return 53 - math.frexp(np.abs(self.exact[self.exact != 0]).min(initial=1))[1]


def lower(model: Model, target: Target) -> Mean:
    rule, forest = model.rule, is_forest(model)
    assert isinstance(rule, Sum)
    trees, rows = _commonest_first(*share_leaves(model.trees, _for_every_score(model)))
    if any(rule.base) or np.any((rows != 0) & (np.abs(rows) < _SMALLEST_LEAF)):
        raise uneven_leaves()
    quick = plan_quick_count(model, rows) if forest and target == Target("branches", compiled=True) else None
    # Bytecode is too slow at unpacking counts. A table's walker is machine code even in an interpreter.
    counts = _counts(rows, len(trees)) if forest and target != Target("branches", compiled=False) else None
    terms, majority = None, None
    if counts:
        scores = _scores_of(counts, model)
        if not quick:
            trees = _renumbered(trees, np.array(counts.starts))
            majority = None if model.outputs[0].cutoff else scores.max_sum // 2 + scores.error_bound + 1
    else:
        scores, units = in_fixed_point(model, rule)
        terms = np.rint(rows * units).astype(np.int64)
    return Mean(
        model=model,
        trees=trees,
        first_stop=quick.first_stop if quick else majority and len(trees) // 2 + 1,
        scores=scores,
        exact=rows,
        terms=terms,
        counts=counts,
        quick=quick,
        majority=majority,
    )


def _for_every_score(model: Model) -> NDArray[np.float64]:
    """A row for each leaf, with 0 for the scores that its tree leaves alone."""
    padding = [((0, 0), (tree.scores.start, model.n_scores - tree.scores.stop)) for tree in model.trees]
    return np.concatenate(
        [np.pad(tree.value[tree.is_leaf], pad) for tree, pad in zip(model.trees, padding, strict=True)]
    )


def _commonest_first(trees: list[Tree], rows: NDArray[np.number]) -> tuple[list[Tree], NDArray[np.number]]:
    """Small numbers take the fewest bytes, in a table and in an instruction."""
    uses = np.bincount(np.concatenate([tree.value[tree.is_leaf, 0] for tree in trees]).astype(np.intp))
    order = np.argsort(-uses, kind="stable")
    return _renumbered(trees, np.argsort(order)), rows[order]


def _renumbered(trees: list[Tree], numbers: NDArray[np.integer]) -> list[Tree]:
    return [replace(tree, value=numbers[tree.value.astype(np.intp)].astype(np.float64)) for tree in trees]


def _counts(rows: NDArray[np.number], n_trees: int) -> Counts | None:
    """None if the trees learnt from weights, or from too many samples."""
    if n_trees > _MAX_TREES:
        return None
    denominators = {}
    for share in np.unique(rows).tolist():
        fraction = Fraction(share).limit_denominator(2**_TOTAL_BITS - 1)
        if float(fraction) != share:
            return None
        denominators[share] = fraction.denominator
    class_bits = (rows.shape[1] - 1).bit_length()
    records = []
    for row in rows.tolist():
        total = math.lcm(*(denominators[share] for share in row))
        if total >> _TOTAL_BITS:
            return None
        counts = (round(share * total) << class_bits | position for position, share in enumerate(row) if share)
        records.append(b"".join(map(_varint, (total, *counts))))
    starts = list(accumulate(map(len, records[:-1]), initial=0))
    return Counts(b"".join(records), starts, class_bits, max(8, n_trees.bit_length()))  # a byte is the cheapest to drop


def _varint(number: int) -> bytes:
    shifts = reversed(range(0, number.bit_length(), 7))
    return bytes(number >> shift & 0x7F | (0x80 if shift else 0) for shift in shifts)


def _scores_of(counts: Counts, model: Model) -> Scores:
    n_trees, shift = len(model.trees), _WEIGHT_BITS - counts.shift
    error_bound, max_sum = n_trees * ((2**_TOTAL_BITS >> counts.shift) + 1), n_trees << shift
    cutoffs = scaled_cutoffs(model, 2**shift, max_sum + error_bound + 1)
    return Scores([0] * model.n_scores, n_trees, cutoffs, [shift] * model.n_scores, error_bound, max_sum)
