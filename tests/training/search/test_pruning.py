import pickle
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx
from sklearn.base import clone
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.models import ROOT, wisconsin
from treeflash.support.progress import silent
from treeflash.training.search.depth import Examples
from treeflash.training.search.pruning import prune, search_pruning

IRIS = ROOT / "examples" / "data" / "iris.csv"


def test_iris_has_rparts_table(shell):
    found, _ = shell.train(IRIS, "species", "--cp", "0.01", "--min-leaf", "7", "--test-size", "0")
    table = [(row["cp"], row["splits"], row["relative_error"]) for row in found["search"]["trials"]]
    assert np.array(table) == approx(np.array([(0.5, 0, 1), (0.44, 1, 0.5), (0.01, 2, 0.06)]))  # from R's printcp
    assert found["leaves"] == 3


@pytest.mark.parametrize(("cp", "leaves"), [("0.5", 1), ("0.49", 2), ("0.44", 2), ("0.43", 3)])
def test_a_split_must_gain_more_than_cp(shell, cp, leaves):
    assert shell.train(IRIS, "species", "--cp", cp, "--test-size", "0")[0]["leaves"] == leaves


def table_of(tree, rows, answers):
    folds = list(KFold(3, shuffle=True, random_state=0).split(rows))
    return search_pruning(tree, Examples(rows, answers), folds, 0, True, silent).trials, folds


@pytest.mark.parametrize("leaves", [None, 30])
def test_for_squared_error_the_rule_is_scikit_learns(leaves):
    table = wisconsin().train_rows.to_numpy()
    rows, answers, tree = table[:, 1:], table[:, 0], DecisionTreeRegressor(random_state=0, max_leaf_nodes=leaves)
    trials, _ = table_of(tree, rows, answers)
    assert len(trials) > 10
    for trial in trials[:-1]:
        theirs = clone(tree).set_params(ccp_alpha=(trial.cp + 1e-11) * answers.var()).fit(rows, answers)
        prune(ours := clone(tree).fit(rows, answers), trial.cp)
        ours = pickle.loads(pickle.dumps(ours))
        assert (ours.get_n_leaves(), ours.get_depth()) == (theirs.get_n_leaves(), theirs.get_depth())
        assert np.array_equal(ours.predict(rows), theirs.predict(rows))
        assert (trial.splits + 1, trial.relative_error) == approx(
            (theirs.get_n_leaves(), 1 - theirs.score(rows, answers))
        )


def test_for_classes_the_errors_are_counts_of_wrong_rows():
    rows, answers = wisconsin().train_rows.to_numpy(), (wisconsin().train_labels == "benign").to_numpy()
    tree, root = DecisionTreeClassifier(random_state=0), (~answers).sum()
    trials, folds = table_of(tree, rows, answers)

    def wrong(cp, learn, hold):
        prune(fitted := clone(tree).fit(rows[learn], answers[learn]), cp)
        return fitted.predict(rows[hold]) != answers[hold]

    for above, trial in pairwise(trials):
        assert trial.relative_error == approx(wrong(trial.cp, ..., ...).sum() / root)
        crossed = np.concatenate([wrong(np.sqrt(above.cp * trial.cp), *fold) for fold in folds])
        assert trial.cross_validated_error == approx(crossed.sum() / root)
        assert trial.spread == approx(crossed.std() * np.sqrt(len(rows)) / root)
        assert above.cp == approx((above.relative_error - trial.relative_error) / (trial.splits - above.splits))
