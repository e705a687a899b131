import numpy as np
import pytest
from pytest import approx
from sklearn import metrics as sklearn_metrics

from treeflash.training.evaluation import metrics


def test_the_worked_confusion_matrix():
    true, predicted = np.repeat([["no", "no"], ["yes", "no"], ["no", "yes"], ["yes", "yes"]], [104, 30, 24, 57], 0).T
    found = metrics.classification(true, predicted)
    yes = found.classes[1]
    assert found.confusion == ((104, 24), (30, 57))
    assert (yes.false_negatives, yes.false_positives) == (30, 24)
    shown = [found.accuracy, *found.interval, found.kappa, yes.sensitivity, yes.specificity, found.no_information_rate]
    assert [f"{value:.3f}" for value in shown] == ["0.749", "0.685", "0.805", "0.473", "0.655", "0.812", "0.595"]


def test_classes_agree_with_scikit_learn():
    true, predicted = np.random.default_rng(0).integers(1, 5, (2, 300))
    found = metrics.classification(true, predicted)
    assert np.array_equal(found.confusion, sklearn_metrics.confusion_matrix(true, predicted))
    assert found.kappa == approx(sklearn_metrics.cohen_kappa_score(true, predicted))
    assert [of.precision for of in found.classes] == approx(
        sklearn_metrics.precision_score(true, predicted, average=None)
    )
    assert [of.sensitivity for of in found.classes] == approx(
        sklearn_metrics.recall_score(true, predicted, average=None)
    )


def test_labels_fix_the_order_and_others_follow():
    found = metrics.classification(["a", "z", "b"], ["a", "a", "b"], ["b", "a"])
    assert found.labels == ("b", "a", "z")
    assert found.confusion == ((1, 0, 0), (0, 1, 0), (0, 1, 0))


def test_a_figure_with_no_meaning_is_none():
    found = metrics.classification([1, 1], [1, 1], [1, 2])
    assert (found.kappa, found.classes[0].specificity, found.classes[1].precision) == (None, None, None)
    assert metrics.regression([0.1] * 3, [1, 2, 3]).r2 is None


@pytest.mark.parametrize("scale", [1, 1e-9])
def test_regression_agrees_with_scikit_learn(scale):
    true, predicted = np.random.default_rng(0).normal(size=(2, 50)) * scale
    found = metrics.regression(true, predicted)
    assert found.mean_absolute_error == approx(sklearn_metrics.mean_absolute_error(true, predicted), abs=0)
    assert found.root_mean_squared_error == approx(sklearn_metrics.root_mean_squared_error(true, predicted), abs=0)
    assert found.largest_error == sklearn_metrics.max_error(true, predicted)
    assert found.r2 == approx(sklearn_metrics.r2_score(true, predicted))


def test_f1_and_the_negative_predictive_value():
    true, predicted = np.random.default_rng(0).integers(3, size=(2, 300))
    found = metrics.classification(true, predicted).classes
    assert [of.f1 for of in found] == approx(sklearn_metrics.f1_score(true, predicted, average=None))
    assert found[2].negative_predictive_value == approx(sklearn_metrics.precision_score(true != 2, predicted != 2))


@pytest.mark.parametrize(
    ("confusion", "p"),  # from R's mcnemar.test
    [([[100, 3], [12, 56]], 0.0388671), ([[9, 5, 3], [1, 9, 7], [4, 2, 9]], 0.1335093), ([[5, 0], [0, 5]], None)],
)
def test_mcnemars_test(confusion, p):
    assert metrics.from_confusion(confusion, range(len(confusion))).mcnemar_p == (p and approx(p, abs=1e-7))
