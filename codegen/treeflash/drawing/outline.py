"""The top of a tree, as much of it as there is room for."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from treeflash.compiler import ir
from treeflash.drawing.wording import Caption, Questions, Spelling, affirmative, captions, unquoted


@dataclass(frozen=True)
class Entry:
    node: int
    parent: int | None
    is_yes: bool  # the parent's question leads here when it holds
    depth: int
    question: str | None  # None at a leaf, and where the outline stops
    caption: Caption
    leaves: int  # under this node, or 1 at a leaf


def leaves_under(tree: ir.Tree) -> NDArray[np.int64]:
    leaves = np.ones(len(tree), np.int64)
    for nodes in reversed(list(tree.levels())):
        splits = nodes[tree.left[nodes] != ir.LEAF]
        leaves[splits] = leaves[tree.left[splits]] + leaves[tree.right[splits]]
    return leaves


def outline(
    model: ir.Model, tree: ir.Tree, max_splits: int | None = None, spell: Spelling = unquoted
) -> Iterator[Entry]:
    """The nodes in reading order: each split, then all of its yes side, then all of its no side."""
    tree = affirmative(model, tree)
    opened = _top_splits(tree, len(tree) if max_splits is None else max_splits)
    nodes = np.array([0, *tree.left[opened], *tree.right[opened]], np.int32)
    said = dict(zip(nodes.tolist(), captions(model, tree, nodes), strict=True))
    questions, leaves, is_open = Questions(model, tree, spell), leaves_under(tree), set(opened)
    stack: list[tuple[int, int | None, bool, int]] = [(0, None, True, 0)]
    while stack:
        node, parent, is_yes, depth = stack.pop()
        asks = questions[node] if node in is_open else None
        yield Entry(node, parent, is_yes, depth, asks, said[node], int(leaves[node]))
        if node in is_open:
            stack += [(int(tree.right[node]), node, False, depth + 1), (int(tree.left[node]), node, True, depth + 1)]


def _top_splits(tree: ir.Tree, most: int) -> list[int]:
    splits: list[int] = []
    queue = deque([0])
    while queue and len(splits) < most:
        node = queue.popleft()
        if tree.left[node] != ir.LEAF:
            splits.append(node)
            queue += [int(tree.left[node]), int(tree.right[node])]
    return splits
