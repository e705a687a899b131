"""Choosing a setting, such as the depth, by cross-validation."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, cpu_count, delayed
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone, is_classifier
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, StratifiedKFold

from treeflash.errors import TreeflashError
from treeflash.progress import Progress, silent

DEPTHS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25)
FOLDS = 5

_THREADS_BYTES = 400_000_000  # for the copies of the rows that folds fitted side by side hold

Fold = tuple[NDArray[np.intp], NDArray[np.intp]]


@dataclass(frozen=True)
class Trial:
    """One value's scores, as means over the folds."""

    value: float
    score: float  # on the rows that were held back
    spread: float  # that score's standard deviation
    train_score: float


@dataclass(frozen=True)
class Search:
    parameter: str
    metric: str  # "accuracy", "balanced accuracy" or "R²"
    folds: int
    trials: tuple[Trial, ...]  # from the simplest model up

    @property
    def best(self) -> Trial:
        """The simplest of those with the highest score."""
        return max(self.trials, key=lambda trial: trial.score)


def search_depth(
    estimator: Any,
    rows: ArrayLike,
    target: ArrayLike,
    seed: int = 42,
    depths: Sequence[int] = DEPTHS,
    progress: Progress = silent,
) -> Search:
    """Cross-validate copies of a tree or an ensemble at each depth. `rows` holds numbers only."""
    return search(estimator, "max_depth", depths, rows, target, seed, progress)


def search(
    estimator: Any,
    parameter: str,
    values: Sequence[float],
    rows: ArrayLike,
    target: ArrayLike,
    seed: int,
    progress: Progress = silent,
) -> Search:
    """Scores as GridSearchCV does over shuffled folds, stratified for classes, but never fits one model twice."""
    readings, answers = np.asarray(rows), np.asarray(target)
    if is_classifier(estimator) and answers.dtype.kind in "OU" and not isinstance(_weights(estimator), dict):
        answers = np.unique(answers, return_inverse=True)[1]  # or every fit would sort the text again
    folds = _folds(estimator, answers, seed)
    metric = _metric(estimator)
    threads = max(1, min(len(folds), cpu_count(), _THREADS_BYTES // readings.nbytes))
    scores = np.empty((len(values), len(folds), 2))
    growing = list(range(len(folds)))
    task = "Choosing the depth" if parameter == "max_depth" else "Choosing how far to prune"
    for at, value in enumerate(values):
        progress(task, at * len(folds), scores.size // 2)
        scores[at] = scores[at - 1]
        candidate = clone(estimator).set_params(**{parameter: value})
        jobs = [delayed(_try)(clone(candidate), readings, answers, folds[fold], metric) for fold in growing]
        results = Parallel(threads, require="sharedmem", return_as="generator")(jobs)
        for fold, (held_back, learned, depth) in zip(growing.copy(), results, strict=True):
            scores[at, fold] = held_back, learned
            progress(task, at * len(folds) + fold + 1, scores.size // 2)
            if parameter == "max_depth" and depth < value:
                growing.remove(fold)  # the limit was not reached, so any higher one gives the same trees
    trials = (
        Trial(value, float(held_back.mean()), float(held_back.std()), float(learned.mean()))
        for value, (held_back, learned) in zip(values, scores.transpose(0, 2, 1), strict=True)
    )
    return Search(parameter, metric, len(folds), tuple(trials))


def _weights(estimator: Any) -> Any:
    return getattr(estimator, "class_weight", None)


def _metric(estimator: Any) -> str:
    if not is_classifier(estimator):
        return "R²"
    return "balanced accuracy" if _weights(estimator) == "balanced" else "accuracy"


def _folds(estimator: Any, answers: NDArray[Any], seed: int) -> list[Fold]:
    """Fewer than five only where the rows cannot fill five."""
    stratified = is_classifier(estimator)
    most = np.unique(answers, return_counts=True)[1].max() if stratified else len(answers) // 2
    if most < 2:
        raise TreeflashError(f"{len(answers)} training rows are too few to cross-validate. Add rows, or set the depth.")
    splitter = (StratifiedKFold if stratified else KFold)(min(FOLDS, most), shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # that a class with under five rows is not in every fold
        return list(splitter.split(answers, answers))


def _try(
    estimator: Any, readings: NDArray[Any], answers: NDArray[Any], fold: Fold, metric: str
) -> tuple[float, float, float]:
    """The score on the rows held back, the score on the rows learned, and the depth reached where that is known."""
    learn, hold = fold
    predicted = estimator.fit(readings[learn], answers[learn]).predict(readings)
    trees = getattr(estimator, "estimators_", [estimator])
    depth = max(tree.get_depth() if hasattr(tree, "get_depth") else np.inf for tree in trees)
    return _score(metric, answers[hold], predicted[hold]), _score(metric, answers[learn], predicted[learn]), depth


def _score(metric: str, true: NDArray[Any], predicted: NDArray[Any]) -> float:
    if metric == "R²":
        return float(r2_score(true, predicted))
    right = true == predicted
    if metric == "accuracy":
        return float(right.mean())
    classes = np.unique(true, return_inverse=True)[1]
    return float(np.mean(np.bincount(classes, right) / np.bincount(classes)))
