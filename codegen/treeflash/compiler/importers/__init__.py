"""Reads fitted estimators into the IR: `libraries` reads the trees, and `pipelines` folds the steps into them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from treeflash.compiler import ir
from treeflash.compiler.importers import libraries
from treeflash.compiler.importers.cutoffs import with_cutoffs
from treeflash.compiler.importers.pipelines.data_values import declare_data_values
from treeflash.compiler.importers.pipelines.float32_tables import declare_float32
from treeflash.compiler.importers.pipelines.folding import fold
from treeflash.compiler.importers.pipelines.preprocessing import Preprocessing
from treeflash.compiler.importers.precision import check_digits
from treeflash.compiler.importers.rules import read_rules
from treeflash.compiler.importers.safe_predict import safely
from treeflash.compiler.importers.wrappers import unwrap
from treeflash.rules.model import Rules
from treeflash.support.errors import TreeflashError
from treeflash.support.names import model_identifier


def import_model(
    estimator: Any,
    name: str = "model",
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | None = None,
    accept_rounding: bool = False,
) -> ir.Model:
    if isinstance(estimator, Rules):
        typed = read_rules(estimator, name, feature_names)
        return typed if class_names is None else replace(typed, outputs=_renamed(typed.outputs, list(class_names)))
    with safely(estimator):
        unwrapped = unwrap(estimator)
        draft = libraries.read(unwrapped.predictor)
        outputs = with_cutoffs(draft, unwrapped)
        preprocessing = Preprocessing(unwrapped, draft, feature_names)
        if not preprocessing.is_direct:
            declare_float32(preprocessing)
            declare_data_values(preprocessing)
            if not accept_rounding:
                check_digits(preprocessing)
        features, trees = fold(preprocessing)
    if class_names is not None:
        outputs = _renamed(outputs, [class_names] if isinstance(class_names, str) else list(class_names))
    trees = trees if draft.has_inner_values else tuple(map(_with_inner_values, trees))
    learnt = _learnt_missing(preprocessing)
    return ir.Model(model_identifier(name), unwrapped.kind, draft.task, features, outputs, trees, draft.rule, learnt)


def _with_inner_values(tree: ir.Tree) -> ir.Tree:
    """For drawings: each split gets the mean of its children, weighted by their samples."""
    value = tree.value.copy()
    for nodes in reversed(list(tree.levels())):
        splits = nodes[tree.left[nodes] != ir.LEAF]
        children = np.stack([tree.left[splits], tree.right[splits]])
        weights = np.nan_to_num(tree.samples[children]).clip(1e-30, 1e30)[..., np.newaxis]
        value[splits] = (value[children] * weights).sum(axis=0) / weights.sum(axis=0)
    return replace(tree, value=value)


def _learnt_missing(preprocessing: Preprocessing) -> frozenset[int]:
    columns = [preprocessing.columns[at] for at in preprocessing.draft.intake.learnt_missing]
    # A function can make NaN of a number, so gaps behind one say nothing of its input.
    sources = [column.source for column in columns if column.lowest == -np.inf]
    sources += [source for source in preprocessing.sources if source.had_gaps]
    return frozenset(it.position for it in sources if preprocessing.inputs[it.position].feature.accepts_missing)


def _renamed(outputs: tuple[ir.Output, ...], names: list[Any]) -> tuple[ir.Output, ...]:
    """Several outputs take their names one after another, or share them if they have the same classes."""
    counts = [len(output.labels) for output in outputs]
    if not any(counts):
        raise TreeflashError("A regressor has no classes. Leave out the class names.")
    if len(names) == counts[0] and len({output.labels for output in outputs}) == 1:
        names = names * len(outputs)
    if len(names) != sum(counts):
        raise TreeflashError(f"The model has {sum(counts)} classes, but {len(names)} class names were given.")
    texts = map(str, names)
    return tuple(replace(output, class_names=tuple(islice(texts, len(output.labels)))) for output in outputs)
