"""Reads fitted estimators into the IR."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treeflash import ir
from treeflash.errors import TreeflashError
from treeflash.ir import floats
from treeflash.names import model_identifier


def import_model(
    estimator: Any,
    name: str = "model",
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | None = None,
) -> ir.Model:
    kind = type(estimator).__name__
    members = [estimator] if hasattr(estimator, "tree_") else getattr(estimator, "estimators_", None)
    if members is None or not ("Tree" in kind or "RandomForest" in kind):
        raise TreeflashError(f"{kind} is not a fitted tree or forest.")
    default = getattr(estimator, "feature_names_in_", [f"x{i}" for i in range(estimator.n_features_in_)])
    features = tuple(ir.Feature(str(text)) for text in feature_names or default)
    if classifies := hasattr(estimator, "classes_"):
        outputs: list[ir.Output] = []
        for classes in estimator.classes_ if estimator.n_outputs_ > 1 else [estimator.classes_]:
            start, labels = outputs[-1].scores.stop if outputs else 0, tuple(classes.tolist())
            outputs.append(ir.Output(range(start, start + len(labels)), labels, tuple(class_names or map(str, labels))))
    else:
        outputs = [ir.Output(range(i, i + 1)) for i in range(estimator.n_outputs_)]
    trees = tuple(
        ir.Tree(
            tree.children_left.astype(np.int32),
            tree.children_right.astype(np.int32),
            tree.feature.astype(np.int32),
            floats.round_down(tree.threshold + 0.0),
            tree.missing_go_to_left.astype(bool),
            np.full(tree.node_count, ir.NO_SET, np.int32),
            np.hstack([tree.value[:, i, : len(output.scores)] for i, output in enumerate(outputs)]),
            tree.n_node_samples.astype(np.float64),
        )
        for tree in (member.tree_ for member in members)
    )
    rule = ir.Sum((0.0,) * outputs[-1].scores.stop, divisor=float(len(trees)))
    task = ir.Task.CLASSIFY if classifies else ir.Task.REGRESS
    return ir.Model(model_identifier(name), kind, task, features, tuple(outputs), trees, rule)
