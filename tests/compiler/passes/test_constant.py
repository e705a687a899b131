import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from treeflash import convert
from treeflash.compiler.passes.constant import has_one_answer

X = np.repeat([[0], [1], [2]], 100, axis=0)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("others", [20, 90])
@pytest.mark.parametrize(
    "kind", [DecisionTreeClassifier, RandomForestClassifier, GradientBoostingClassifier], ids=lambda kind: kind.__name__
)
def test_splits_that_never_change_the_class(kind, n_classes, others):
    answers = np.zeros(300, int)
    answers[:5], answers[-others:] = 1, n_classes - 1
    estimator = kind(random_state=0).fit(X, answers)
    assert has_one_answer(convert(estimator).ir) == (len(set(estimator.predict(X))) == 1) == (others == 20)


@pytest.mark.parametrize("slope", [0, 1, -1])
def test_regression(slope):
    assert has_one_answer(convert(DecisionTreeRegressor().fit(X, slope * X[:, 0])).ir) == (slope == 0)
