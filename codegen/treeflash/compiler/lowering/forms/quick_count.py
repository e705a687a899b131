"""A forest's quick count: each leaf's probabilities as small integer votes, with several classes per 32-bit word.

A class's counter starts at such a value that its top bit is set when the class wins, so one test covers all classes.
Votes are rounded down, so a class that wins here wins in float64 too.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from treeflash.compiler.ir import Model

_MIN_VOTES = 24  # for each tree; with fewer, too many rows are near-ties
_MAX_WORDS = 4  # more would not stay in registers
_SLACK = 1e-6  # far more than float64 rounding can move a sum


@dataclass(frozen=True)
class QuickCount:
    votes_per_tree: int
    bits: int  # of a field
    per_word: int
    fields: list[tuple[int, int]]  # each class's word, and its place there
    start: list[int]  # the words before any tree has voted
    rows: NDArray[np.int64]  # what each leaf adds to the words
    first_stop: int

    @property
    def top_bits(self) -> int:
        return sum({1 << (place + 1) * self.bits - 1 for _, place in self.fields})


def plan_quick_count(model: Model, probabilities: NDArray[np.number]) -> QuickCount | None:
    n_trees, n_classes, cutoff = len(model.trees), probabilities.shape[1], model.outputs[0].cutoff
    to_win = [n_trees / 2] * n_classes  # in whole trees
    if cutoff:
        to_win[cutoff.then] = min(max(cutoff.at_least, -1), n_trees + 1)
        to_win[1 - cutoff.then] = n_trees - to_win[cutoff.then]
    for n_words in range(1, _MAX_WORDS + 1):
        per_word = math.ceil(n_classes / n_words)
        bits = min(32 // per_word, 16)
        votes = int((2 ** (bits - 1) - 1) / max(to_win))
        if votes >= _MIN_VOTES:
            break
    else:
        return None
    fields = [(position // per_word, position % per_word) for position in range(n_classes)]
    places = np.zeros((n_classes, fields[-1][0] + 1), np.int64)
    for position, (word, place) in enumerate(fields):
        places[position, word] = 1 << place * bits
    needed = np.array([max(math.floor(trees * votes + _SLACK) + 1, 0) for trees in to_win])
    start = ((2 ** (bits - 1) - needed) @ places).tolist()
    rows = np.floor(probabilities * votes).astype(np.int64) @ places
    return QuickCount(votes, bits, per_word, fields, start, rows, first_stop=max(1, math.ceil(needed.min() / votes)))
