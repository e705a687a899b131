"""Leaves that add up to scores with no second pass for near-ties: boosting, regression, and very small ensembles."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from treeflash.compiler.ir import Model, Sum, Task, Tree
from treeflash.compiler.ir.evaluate import decide
from treeflash.compiler.lowering.forms.form import Form, Target, as_float32, leaf_values
from treeflash.compiler.lowering.forms.scores import Scores, in_fixed_point, in_float32
from treeflash.compiler.passes import share_leaves

_MAX_SUMS_TRIED = 2**20


@dataclass(frozen=True, eq=False, kw_only=True)
class MarginSum(Form):
    """A leaf's number is a row of `terms`, which adds to the scores from its tree's first on."""

    template: ClassVar = "margin_sum"
    scores: Scores
    terms: NDArray[np.number]
    units: NDArray[np.float64]  # each score's fixed-point value of 1
    returns_terms: bool  # a leaf returns its one term directly, instead of its number

    def description(self, tree: Tree, leaf: int) -> str:
        if self.scores.shifts is None and self.returns_terms:
            return ""
        return self._in_words(self.terms[leaf] / self.units[tree.first_score : tree.first_score + self.terms.shape[1]])

    @property
    def size(self) -> int:
        return self.terms.nbytes


def lower(model: Model, target: Target) -> MarginSum | None:
    rule = model.rule
    assert isinstance(rule, Sum)
    leaves: NDArray[np.number]
    if rule.float32:
        scores, units, leaves = in_float32(model, rule), np.ones(model.n_scores), as_float32(leaf_values(model))
    else:
        scores, units = in_fixed_point(model, rule)
        if rule.exact_ties and model.task is not Task.REGRESS and not _fixed_point_is_exact(model, rule, scores, units):
            return None
        leaves = np.rint(np.concatenate([tree.value[tree.is_leaf] * units[tree.scores] for tree in model.trees]))
        leaves = leaves.astype(np.int32 if np.abs(leaves).max() < 2**31 else np.int64)
    trees, terms = share_leaves(model.trees, leaves)
    # A wider term takes less flash in a table than in instructions.
    returns_terms = target == Target("branches", compiled=True) and terms[0].nbytes == 4
    return MarginSum(model=model, trees=trees, scores=scores, terms=terms, units=units, returns_terms=returns_terms)


def _fixed_point_is_exact(model: Model, rule: Sum, scores: Scores, units: NDArray[np.float64]) -> bool:
    """Whether fixed point gives the classes that float64 does, for every combination of leaves. False if too many."""
    leaves = [tree.value[tree.is_leaf] for tree in model.trees]
    if math.prod(map(len, leaves)) * model.n_scores > _MAX_SUMS_TRIED or len({each.shape[1] for each in leaves}) > 1:
        return False
    sums = _every_sum(model, np.array(scores.base), [np.rint(each * units[0]).astype(np.int64) for each in leaves])
    classes = [
        np.where(sums[:, output.cutoff.score] >= cutoff, output.cutoff.then, 1 - output.cutoff.then)
        if output.cutoff and cutoff is not None
        else sums[:, output.scores].argmax(axis=1)
        for output, cutoff in zip(model.outputs, scores.cutoffs, strict=True)
    ]
    return np.array_equal(np.column_stack(classes), decide(model, _every_sum(model, np.array(rule.base), leaves)))


def _every_sum(model: Model, base: NDArray[Any], leaves: list[NDArray[Any]]) -> NDArray[Any]:
    sums = base[np.newaxis]
    for tree, terms in zip(model.trees, leaves, strict=True):
        sums = np.repeat(sums[np.newaxis], len(terms), axis=0)
        sums[..., tree.scores] += terms[:, np.newaxis]
        sums = sums.reshape(-1, len(base))
    return sums
