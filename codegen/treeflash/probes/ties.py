"""Rows on which an ensemble can barely decide: there the order and the rounding of its sums show."""

import numpy as np
from numpy.typing import NDArray

from treeflash.ir import Model, Output, Sum, Task
from treeflash.ir.evaluate import Readings, combine, is_valid
from treeflash.progress import Progress, silent

_TRIED_A_ROUND = 1024
_KEPT = 256  # of exact ties, and as many of the nearest misses
_FEWEST_ROUNDS, _MOST_ROUNDS = 2, 24
_LEVELS_IN_ALL = 60_000  # a round walks each level of each tree, so large ensembles get fewer rounds


def tie_rows(model: Model, pool: NDArray[np.float32], seed: int, progress: Progress = silent) -> NDArray[np.float32]:
    """Breed rows from the readings in `pool`, keeping those with the narrowest margins."""
    if model.task is Task.REGRESS and isinstance(model.rule, Sum):
        return pool[:0]
    random = np.random.default_rng(seed)
    levels = sum(tree.depth + 1 for tree in model.trees)
    rounds = min(max(_LEVELS_IN_ALL // levels, _FEWEST_ROUNDS), _MOST_ROUNDS)
    kept, kept_margins, kept_routes = pool[:0], np.empty(0), np.empty(0, np.uint64)
    for done in range(rounds):
        progress("Looking for ties", done, rounds)
        tried = pool[random.integers(len(pool), size=_TRIED_A_ROUND)]
        if len(kept):
            parents = kept[random.integers(len(kept), size=len(tried))]
            share = random.choice([1 / pool.shape[1], 0.5], size=(len(tried), 1))
            tried = np.where(random.random(tried.shape) < share, tried, parents)
        tried = tried[is_valid(model, tried)]
        readings = Readings(model.features, tried)
        leaves = [readings.leaves(tree) for tree in model.trees]
        rows = np.vstack([kept, tried])
        margin = np.append(kept_margins, margins(model, leaves))
        routes = np.append(kept_routes, _fingerprints(leaves))
        best = _narrowest(margin, routes)
        kept, kept_margins, kept_routes = rows[best], margin[best], routes[best]
    return kept


def margins(model: Model, leaves: list[NDArray[np.int32]]) -> NDArray[np.float64]:
    """How far each row's sums are from giving another answer."""
    if isinstance(model.rule, Sum):
        sums = combine(model, leaves)
        return np.min([_margin(output, sums) for output in model.outputs], axis=0)
    values = np.column_stack([tree.value[nodes, 0] for tree, nodes in zip(model.trees, leaves, strict=True)])
    weight = np.cumsum(np.array(model.rule.weights)[np.argsort(values, axis=1)], axis=1)
    return np.abs(weight - weight[:, -1:] / 2).min(axis=1)


def _margin(output: Output, sums: NDArray[np.float64]) -> NDArray[np.float64]:
    if output.cutoff:
        return np.abs(sums[:, output.cutoff.score] - output.cutoff.at_least)
    if len(output.scores) == 1:
        return np.full(len(sums), np.inf)
    ranked = np.sort(sums[:, output.scores], axis=1)
    return ranked[:, -1] - ranked[:, -2]


def _fingerprints(leaves: list[NDArray[np.int32]]) -> NDArray[np.uint64]:
    """Equal for rows that end at the same leaves, which are the same test."""
    hashes = np.zeros(len(leaves[0]), np.uint64)
    for nodes in leaves:
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + nodes.astype(np.uint64)
    return hashes


def _narrowest(margin: NDArray[np.float64], routes: NDArray[np.uint64]) -> NDArray[np.intp]:
    # Exact ties are plentiful in a forest, and would crowd out the rows that only rounding decides.
    distinct = np.unique(routes, return_index=True)[1]
    ranked = distinct[np.argsort(margin[distinct], kind="stable")]
    tied = margin[ranked] == 0
    return np.append(ranked[tied][:_KEPT], ranked[~tied][:_KEPT])
