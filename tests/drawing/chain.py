from functools import cache

import numpy as np
from sklearn.tree import DecisionTreeClassifier


@cache
def chain(depth):
    """Alternating classes along one feature, so that each split peels off one row."""
    steps = np.arange(depth + 1)
    tree = DecisionTreeClassifier(random_state=0).fit(steps[:, None], steps % 2)
    assert tree.get_depth() == depth
    return tree
