"""How good predictions are. A figure that has no meaning, such as a share of no rows, is None."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.stats import binomtest, chi2


@dataclass(frozen=True)
class ClassFigures:
    """One class against all the others."""

    label: Any
    rows: int  # that truly are of this class
    found: int
    false_negatives: int
    false_positives: int
    precision: float | None
    sensitivity: float | None
    specificity: float | None
    negative_predictive_value: float | None
    f1: float | None


@dataclass(frozen=True)
class Classification:
    rows: int
    labels: tuple[Any, ...]
    confusion: tuple[tuple[int, ...], ...]  # [true][predicted], in the order of `labels`
    accuracy: float
    interval: tuple[float, float]  # the accuracy's exact (Clopper-Pearson) 95% interval
    no_information_rate: float  # the share of the commonest true class
    kappa: float | None
    mcnemar_p: float | None  # how likely errors this one-sided are, if the model mistakes each way alike
    classes: tuple[ClassFigures, ...]


@dataclass(frozen=True)
class Regression:
    rows: int
    mean_absolute_error: float
    root_mean_squared_error: float
    largest_error: float
    r2: float | None


def classification(true: ArrayLike, predicted: ArrayLike, labels: Sequence[Any] = ()) -> Classification:
    """`labels` fixes the order. Any other label that occurs comes after them."""
    (true_codes, true_labels), (predicted_codes, predicted_labels) = (
        pd.factorize(np.asarray(values), sort=True) for values in (true, predicted)
    )
    given = [label.item() if isinstance(label, np.generic) else label for label in labels]
    others = {*true_labels.tolist(), *predicted_labels.tolist()}.difference(given)
    order = {label: at for at, label in enumerate([*given, *sorted(others, key=lambda x: (isinstance(x, str), x))])}
    rows = np.array([order[label] for label in true_labels.tolist()])[true_codes]
    columns = np.array([order[label] for label in predicted_labels.tolist()])[predicted_codes]
    counts = np.bincount(rows * len(order) + columns, minlength=len(order) ** 2)
    return from_confusion(counts.reshape(len(order), -1), list(order))


def from_confusion(confusion: ArrayLike, labels: Sequence[Any]) -> Classification:
    """`confusion[true][predicted]` counts rows, of which there must be some."""
    counts = np.asarray(confusion, np.int64)
    truly, called, right = counts.sum(axis=1).tolist(), counts.sum(axis=0).tolist(), counts.diagonal().tolist()
    total = sum(truly)
    by_chance = sum(a * b for a, b in zip(truly, called, strict=True))
    interval = binomtest(sum(right), total).proportion_ci(0.95, method="exact")
    return Classification(
        rows=total,
        labels=tuple(labels),
        confusion=tuple(map(tuple, counts.tolist())),
        accuracy=sum(right) / total,
        interval=(float(interval.low), float(interval.high)),
        no_information_rate=max(truly) / total,
        kappa=_share(total * sum(right) - by_chance, total * total - by_chance),
        mcnemar_p=_mcnemar(counts),
        classes=tuple(_class_figures(total, *each) for each in zip(labels, truly, called, right, strict=True)),
    )


def regression(true: ArrayLike, predicted: ArrayLike) -> Regression:
    values = np.asarray(true, np.float64)
    errors = np.abs(np.asarray(predicted, np.float64) - values)
    squared = float(np.mean(errors**2))
    return Regression(
        rows=len(values),
        mean_absolute_error=float(errors.mean()),
        root_mean_squared_error=squared**0.5,
        largest_error=float(errors.max()),
        r2=1 - squared / float(values.var()) if np.ptp(values) else None,
    )


def _class_figures(total: int, label: Any, truly: int, called: int, found: int) -> ClassFigures:
    return ClassFigures(
        label=label,
        rows=truly,
        found=found,
        false_negatives=truly - found,
        false_positives=called - found,
        precision=_share(found, called),
        sensitivity=_share(found, truly),
        specificity=_share(total - truly - (called - found), total - truly),
        negative_predictive_value=_share(total - truly - (called - found), total - called),
        f1=_share(2 * found, truly + called),
    )


def _mcnemar(counts: NDArray[np.int64]) -> float | None:
    """With the continuity correction for two classes. For more, Bowker's test over the pairs that were mistaken."""
    above = np.triu_indices(len(counts), 1)
    one_way, other_way = counts[above], counts.T[above]
    mistaken = one_way + other_way > 0
    if not mistaken.any():
        return None
    gaps = np.maximum(np.abs(one_way - other_way) - (len(counts) == 2), 0)
    return float(chi2.sf(np.sum(gaps[mistaken] ** 2 / (one_way + other_way)[mistaken]), mistaken.sum()))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
