"""How much each feature matters to a model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from treeflash.compiler import ir
from treeflash.support.language import say

_SHOWN = 15


@dataclass(frozen=True)
class Importance:
    shares: NDArray[np.float64]  # by feature; they add up to 1, unless no tree asks anything
    features: tuple[ir.Feature, ...]
    method: str

    @property
    def ranking(self) -> list[int]:
        return [at for at in np.argsort(-self.shares, kind="stable").tolist() if not self.features[at].ignored]

    @property
    def leading(self) -> list[tuple[str, float]]:
        return [(self.features[index].name, float(self.shares[index])) for index in self.ranking[:_SHOWN]]

    @property
    def n_others(self) -> int:
        return len(self.ranking[_SHOWN:])

    @property
    def others(self) -> float:
        return float(self.shares[self.ranking[_SHOWN:]].sum())


def importance(estimator: object, model: ir.Model) -> Importance:
    features = model.features
    # A pipeline has none of its own, and those of its last step are about other columns.
    own = np.asarray(getattr(estimator, "feature_importances_", ()), np.float64)
    if own.shape == (len(features),) and np.isfinite(own).all():
        amounts = own
        method = say("Each feature's share of the estimator's own feature_importances_.")
    else:
        amounts = np.sum([_explained_variance(tree, len(features)) for tree in model.trees], axis=0)
        method = say("Each feature's share of the variance between the leaves that its questions explain.")
    return Importance(amounts / (amounts.sum() or 1), features, method)


def _explained_variance(tree: ir.Tree, n_features: int) -> NDArray[np.float64]:
    """The variance of the leaves that each feature's splits explain: for a plain tree, the fall in Gini impurity."""
    weight = tree.samples.copy() if tree.samples.any() else np.ones(len(tree))
    mean = tree.value.copy()
    explained = np.zeros(n_features)
    for nodes in reversed(list(tree.levels())):
        splits = nodes[tree.left[nodes] != ir.LEAF]
        left, right = tree.left[splits], tree.right[splits]
        weight[splits] = weight[left] + weight[right]
        to_left = weight[left] / np.where(weight[splits] > 0, weight[splits], 1)
        gap = mean[left] - mean[right]
        mean[splits] = mean[right] + to_left[:, None] * gap
        np.add.at(explained, tree.feature[splits], to_left * weight[right] * (gap**2).sum(axis=1))
    return explained
