"""Drop the splits whose two sides always give the same answer."""

import numpy as np
from numpy.typing import NDArray

from treeflash.compiler.ir import LEAF, Tree
from treeflash.compiler.passes.renumber import renumber


def merge_siblings(tree: Tree) -> Tree:
    redundant = redundant_splits(tree, tree.value)
    return renumber(tree, {node: int(tree.left[node]) for node in redundant}) if redundant else tree


def redundant_splits(tree: Tree, answers: NDArray[np.number]) -> list[int]:
    """`answers` has a row for each node. `tree` is in preorder, so going backwards meets children first."""
    left, right = tree.left.tolist(), tree.right.tolist()
    fields = tree.feature, tree.threshold, tree.missing_left, tree.category_set
    tests = list(zip(*(field.tolist() for field in fields), strict=True))
    known: dict[object, int] = {}
    subtree_id = [0] * len(tree)  # equal for equal subtrees
    redundant = []
    for node in reversed(range(len(tree))):
        if left[node] == LEAF:
            subtree_id[node] = known.setdefault(answers[node].tobytes(), node)
        elif subtree_id[left[node]] == subtree_id[right[node]]:
            subtree_id[node] = subtree_id[left[node]]
            redundant.append(node)
        else:
            subtree_id[node] = known.setdefault((tests[node], subtree_id[left[node]], subtree_id[right[node]]), node)
    return redundant
