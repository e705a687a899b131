"""What `train` stores with a model, as plain data: its class names, its evaluation, and which rows it learnt from."""

import base64
import hashlib
import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from treeflash.compiler import ir
from treeflash.tables import source, to_rows
from treeflash.training.evaluation import metrics
from treeflash.training.evaluation.summary import tested_on
from treeflash.training.fitting import Evaluation, Trained
from treeflash.training.search.depth import Search, Trial

_ATTRIBUTE = "treeflash_"


@dataclass(frozen=True)
class TrainingMetadata:
    targets: list[str]
    tested_on: str  # which rows, in words
    is_independent: bool  # whether those rows are, as the accuracy's interval assumes
    evaluations: list[Evaluation]
    search: Search | None
    learnt: dict[str, str]  # for the digest of each table that was read, a bit for each row

    def learnt_rows(self, rows: NDArray[np.float32]) -> NDArray[np.bool_] | None:
        """Which of a table's rows the model was fitted on, if `train` read that very table."""
        if (packed := self.learnt.get(_digest(rows))) is None:
            return None
        bits = zlib.decompressobj().decompress(base64.b64decode(packed), len(rows) // 8 + 1)
        return np.unpackbits(np.frombuffer(bits, np.uint8), count=len(rows)).astype(bool)


def store_metadata(
    trained: Trained, model: ir.Model, tables: Sequence[pd.DataFrame], test: pd.DataFrame | None
) -> None:
    """Sets the one attribute on the estimator. It holds no reading."""
    names = [name for target in trained.targets for name in target.class_names]
    stored = {
        "classes": [label for target in trained.targets for label in target.labels],
        **({"class_names": names} if names else {}),
        "fit": _fit_digest(model),
        "targets": [target.name for target in trained.targets],
        "tested_on": tested_on(trained, [Path(source(table)).name for table in tables]),
        "is_independent": trained.split.kind == "random",
        "exams": list(map(asdict, trained.evaluations)),
        "search": asdict(trained.search) if isinstance(trained.search, Search) else None,
        "learnt": {} if trained.windows else _learnt(trained, model, tables, test),
    }
    setattr(trained.estimator, _ATTRIBUTE, json.loads(json.dumps(stored)))


def _learnt(
    trained: Trained, model: ir.Model, tables: Sequence[pd.DataFrame], test: pd.DataFrame | None
) -> dict[str, str]:
    learnt = {} if test is None else {_digest(to_rows(test, model.features)): _packed(np.zeros(len(test), bool))}
    for table in tables:
        index = table.index if len(tables) == 1 else pd.MultiIndex.from_product([[source(table)], table.index])
        learnt[_digest(to_rows(table, model.features))] = _packed(index.isin(trained.learnt))
    return learnt


def read_metadata(estimator: Any, model: ir.Model) -> TrainingMetadata | None:
    """None for a model that `train` did not make, or that has been fitted again since."""
    stored = getattr(estimator, _ATTRIBUTE, None)
    if not isinstance(stored, dict) or stored.get("fit") != _fit_digest(model):
        return None
    evaluations = [
        Evaluation(_figures(evaluation["train"]), evaluation["test"] and _figures(evaluation["test"]))
        for evaluation in stored["exams"]
    ]
    if search := stored["search"]:
        search = Search(**search | {"trials": tuple(Trial(**trial) for trial in search["trials"])})
    return TrainingMetadata(
        stored["targets"], stored["tested_on"], stored["is_independent"], evaluations, search, stored["learnt"]
    )


def _figures(data: dict[str, Any]) -> metrics.Classification | metrics.Regression:
    if "confusion" in data:
        return metrics.from_confusion(data["confusion"], data["labels"])
    return metrics.Regression(**data)


def _fit_digest(model: ir.Model) -> str:
    """Of the leaves' row counts, which no name changes, and no way of writing a threshold."""
    return _digest(np.concatenate([np.unique(tree.samples[tree.is_leaf]) for tree in model.trees]))


def _digest(numbers: NDArray[Any]) -> str:
    return hashlib.sha256(np.ascontiguousarray(numbers, "<f4").data).hexdigest()[:16]


def _packed(flags: NDArray[np.bool_]) -> str:
    return base64.b64encode(zlib.compress(np.packbits(flags).tobytes())).decode()
