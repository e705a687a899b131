"""The promise, as a test of each row."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from treeflash.harness.runner import CodeFault
from treeflash.ir import Answers, Link, Model, Output, Sum, Task
from treeflash.ir.evaluate import respond

TOLERANCE = 1e-5
NEAR_TIE = 1e-6


@dataclass(frozen=True, eq=False)
class Comparison:
    mismatched: NDArray[np.bool_]
    near_ties: NDArray[np.bool_]  # the class differs, where the promise lets it


def compare(model: Model, expected: Answers, got: Answers) -> Comparison:
    if len(got.values) != len(expected.values):
        raise CodeFault(f"The code gave {len(got.values):,} answers for {len(expected.values):,} rows.")
    if (got.classes.shape, got.values.shape) != (expected.classes.shape, expected.values.shape):
        raise CodeFault("The code's answers do not have the model's number of outputs and classes.")
    other_class = got.classes != expected.classes
    excused = other_class & _near_ties(model, expected, got)
    mismatched = (other_class & ~excused).any(axis=1) | ~_values_agree(model, expected.values, got.values).all(axis=1)
    return Comparison(mismatched, excused.any(axis=1) & ~mismatched)


def _values_agree(model: Model, expected: NDArray[np.float64], got: NDArray[np.float64]) -> NDArray[np.bool_]:
    with np.errstate(over="ignore", invalid="ignore"):
        nearest = expected.astype(np.float32)
        agree = (got == nearest) | (np.isnan(expected) & np.isnan(got))
        if model.task is not Task.REGRESS:
            return agree | (np.abs(got - expected) <= TOLERANCE)
        if _returns_its_leaves(model):
            return agree
        largest = np.max(np.abs(expected), axis=0, where=np.isfinite(nearest), initial=0)
        return agree | (np.abs(got - expected) <= TOLERANCE * largest)


def _returns_its_leaves(model: Model) -> bool:
    rule = model.rule
    plain = (
        isinstance(rule, Sum) and rule.link is Link.IDENTITY and rule.divisor == rule.gain == 1 and not any(rule.base)
    )
    return plain and len(model.trees) == 1


def _near_ties(model: Model, expected: Answers, got: Answers) -> NDArray[np.bool_]:
    """Where the estimator's own probabilities all but tie between its class and the code's."""
    near = np.zeros(expected.classes.shape, bool)
    rule = model.rule
    if model.task is not Task.CLASSIFY or not isinstance(rule, Sum) or rule.exact_ties or rule.link is Link.STEP:
        return near
    start = 0
    for column, output in enumerate(model.outputs):
        shares = slice(start, start := start + len(output.labels))
        probabilities, chosen = expected.values[:, shares], got.classes[:, column]
        tipping = _tipping_point(model, output, shares)
        if tipping is None:
            gap = probabilities.max(axis=1) - probabilities[np.arange(len(chosen)), np.maximum(chosen, 0)]
        else:
            gap = np.abs(probabilities[:, 1] - tipping)
        near[:, column] = (gap <= NEAR_TIE) & (chosen >= 0)
    return near


def _tipping_point(model: Model, output: Output, shares: slice) -> float | None:
    """The second class's probability at the cutoff, unless that is simply where the two classes tie."""
    if not output.cutoff:
        return None
    sums = np.zeros((1, model.n_scores))
    sums[0, output.cutoff.score] = output.cutoff.at_least
    probabilities = respond(model, sums)[0, shares]
    own = output.cutoff.score - output.scores.start if len(output.scores) > 1 else 1
    second = float(probabilities[1] if own == 1 else 1 - probabilities[0])
    return None if abs(second - 0.5) <= NEAR_TIE else second
