"""What the estimator itself answers."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treeflash import ir
from treeflash.ir import floats


def expected(estimator: Any, model: ir.Model, rows: NDArray[np.float32]) -> ir.Answers:
    rows = np.clip(rows, -floats.LARGEST, floats.LARGEST)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        predicted = estimator.predict(rows).reshape(len(rows), -1)
        if model.task is ir.Task.REGRESS:
            return ir.Answers(np.empty((len(rows), 0), np.int32), predicted)
        shares = estimator.predict_proba(rows)
    classes = [np.searchsorted(out.labels, column) for out, column in zip(model.outputs, predicted.T, strict=True)]
    values = np.hstack(shares) if isinstance(shares, list) else shares
    return ir.Answers(np.column_stack(classes).astype(np.int32), values)


def decision_path(estimator: Any, model: ir.Model, row: NDArray[np.float32]) -> list[str]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        leaves = estimator.apply(np.clip([row], -floats.LARGEST, floats.LARGEST))
    return [f"leaf {leaf}" for leaf in leaves.ravel()]
