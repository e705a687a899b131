"""What a file does not say about its thresholds, encoders and numbered labels is asked, and never guessed."""

import re
import shlex
from functools import cache

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_iris
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    IsolationForest,
    RandomForestClassifier,
)
from sklearn.feature_selection import VarianceThreshold
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeflash
from tests.compiler.importers.agreement import raw_sums
from tests.tools import need_module
from tests.windows.signals import fitted, waves
from treeflash import TreeflashError, cli, convert
from treeflash.compiler.ir import evaluate

pytestmark = pytest.mark.filterwarnings("ignore:X .*feature names")

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame({"age": RANDOM.integers(18, 90, 300), "sex": RANDOM.integers(0, 2, 300)})
ILL = (TABLE["age"] + 20 * TABLE["sex"] + RANDOM.normal(0, 20, 300) > 70).astype(int)
SEXES, OUTCOMES = LabelEncoder().fit(["female", "male"]), LabelEncoder().fit(["healthy", "ill"])


@cache
def forest():
    return RandomForestClassifier(10, random_state=0).fit(TABLE, ILL)


def answers(model):
    return evaluate.decide(model.ir, raw_sums(model.ir, TABLE.to_numpy(np.float32)))[:, 0].tolist()


def question(bundle):
    """Its text, the entries that leave the doubtful ones out, and those that it offers to add."""
    with pytest.raises(TreeflashError, match="Say which entries") as asked:
        convert(bundle)
    start, _, doubts = str(asked.value).partition("\n")
    keys = [[shlex.split(key)[0] for key in re.findall(r"--entry ('.*?'|\S+)", text)] for text in (start, doubts)]
    return str(asked.value), *keys


THRESHOLDS = {
    "threshold": lambda model: {"model": model, "threshold": 0.3},
    "bestThreshold": lambda model: {"model": model, "bestThreshold": np.float64(0.3), "accuracy": 0.9},
    "meta.tuning.cut-off": lambda model: {"model": model, "meta": {"rows": 300, "tuning": {"cut-off": "0.3"}}},
    "thresholds.ill": lambda model: {"model": model, "thresholds": {"ill": np.array([0.3])}},
    "umbral óptimo": lambda model: {"modelo": model, "umbral óptimo": 0.3},
    "最佳阈值": lambda model: {"模型": model, "最佳阈值": 0.3},
    "age_threshold": lambda model: {"model": model, "age_threshold": 0.3},
    "1": lambda model: (model, 0.3),
}


@pytest.mark.parametrize("key", THRESHOLDS)
def test_a_threshold_is_asked_about_and_both_answers_work(key):
    bundle, shares = THRESHOLDS[key](forest()), forest().predict_proba(TABLE)[:, 1]
    text, without, added = question(bundle)
    assert added == [key]
    assert "answer 1 wherever its probability is at least 0.3" in text
    assert answers(convert(bundle, entries=without + added)) == (shares >= 0.3).tolist() != (shares > 0.3).tolist()
    assert answers(plain := convert(bundle, entries=without)) == forest().predict(TABLE).tolist()
    assert "Ignored" not in plain.note


@pytest.mark.parametrize("kind", ["beside", "pipeline", "histogram", "xgboost", "lightgbm"])
def test_the_code_follows_the_threshold_with_the_scaler_and_the_names(kind, tmp_path):
    scaler, estimator = StandardScaler().fit(TABLE), RandomForestClassifier(10, random_state=0)
    if kind == "histogram":
        estimator = HistGradientBoostingClassifier(max_iter=8)
    elif kind in ("xgboost", "lightgbm"):
        name, quiet = {"xgboost": ("XGBClassifier", 0), "lightgbm": ("LGBMClassifier", -1)}[kind]
        estimator = getattr(need_module(kind), name)(n_estimators=8, verbosity=quiet)
    whole = make_pipeline(scaler, estimator).fit(TABLE, ILL)
    parts = {"model": whole} if kind == "pipeline" else {"model": estimator, "scaler": scaler}
    joblib.dump(bundle := parts | {"target_encoder": OUTCOMES, "threshold": 0.3}, path := tmp_path / "m.pkl")
    _, without, added = question(bundle)
    model = convert(bundle, entries=without + added)
    assert answers(model) == (whole.predict_proba(TABLE)[:, 1] >= 0.3).tolist() != whole.predict(TABLE).tolist()
    assert ([feature.name for feature in model.ir.features], model.ir.outputs[0].class_names) == (
        ["age", "sex"],
        ("healthy", "ill"),
    )
    assert treeflash.verify(model, TABLE, max_rows=200).ok
    assert CliRunner().invoke(cli.treeflash, ["generate", str(path), "-o", str(tmp_path)]).exit_code == 2


def test_a_model_of_windows_takes_a_threshold():
    pipeline = fitted(RandomForestClassifier(3, random_state=0))
    model = convert({"model": pipeline, "threshold": 0.1}, entries=["model", "threshold"])
    assert model.ir.id != convert(pipeline).ir.id
    assert treeflash.verify(model, waves(60), max_rows=20).ok


def booster():
    return need_module("xgboost").XGBClassifier(n_estimators=2).fit(TABLE, ILL).get_booster()


@pytest.mark.parametrize(
    ("model", "threshold"),
    [
        (lambda: DecisionTreeRegressor(max_depth=2).fit(TABLE, ILL), 0.3),
        (lambda: DecisionTreeClassifier(max_depth=2).fit(TABLE, TABLE["age"] % 3), 0.3),
        (lambda: DecisionTreeClassifier(max_depth=2).fit(TABLE, np.c_[ILL, ILL]), 0.3),
        (lambda: IsolationForest(n_estimators=2).fit(TABLE), -0.6),
        (booster, 0.3),
        (forest, 30),
        (forest, float("nan")),
        (forest, [0.3, 0.6]),
    ],
    ids=["regressor", "three classes", "two outputs", "anomalies", "booster", "percent", "nan", "list"],
)
def test_a_threshold_that_cannot_be_applied_must_be_left_out_on_purpose(model, threshold):
    bundle = {"model": model(), "threshold": threshold}
    text, without, added = question(bundle)
    assert (without, added, "in your own program" in text) == (["model"], [], True)
    assert "Left out 'threshold'" in convert(bundle, entries=without).note
    with pytest.raises(TreeflashError, match="cannot be applied"):
        convert(bundle, entries=["model", "threshold"])


@pytest.mark.parametrize(
    "notes",
    [
        {"age_threshold": 65, "correlation_threshold": 0.9, "accuracy": 0.9, "month": 0.5},
        {"threshold": None, "use_threshold": False, "threshold_method": "youden"},
        {"params": {"max_cat_threshold": 32, "learning_rate": 0.1}},
    ],
)
def test_what_is_plainly_something_else_is_no_question(notes):
    assert convert({"model": forest(), **notes}).ir.id == convert(forest()).ir.id


def test_a_score_a_step_and_the_models_own_threshold_are_no_question():
    assert "Ignored '1'" in convert((DecisionTreeRegressor(max_depth=1).fit(TABLE, ILL), 0.9)).note
    assert "as the scaler" in convert({"model": forest(), "threshold": VarianceThreshold().fit(TABLE)}).note
    wrapped = FixedThresholdClassifier(forest(), threshold=0.3)
    assert convert({"model": wrapped, "threshold": 0.3}).ir.id == convert(wrapped).ir.id
    assert question({"model": wrapped, "threshold": 0.4})[2] == ["threshold"]


def test_a_question_about_models_also_names_the_threshold():
    bundle = {"a": forest(), "b": DecisionTreeClassifier().fit(TABLE, ILL), "meta": {"threshold": 0.3}}
    with pytest.raises(TreeflashError, match=r"2 models.*only if you name it: 'meta\.threshold'"):
        convert(bundle)


@pytest.mark.parametrize(
    "model",
    [
        forest,
        lambda: ExtraTreesClassifier(3, random_state=0).fit(TABLE, ILL),
        lambda: make_pipeline(StandardScaler(), HistGradientBoostingClassifier(max_iter=5)).fit(TABLE, ILL),
        lambda: DecisionTreeClassifier(max_depth=1).fit(TABLE, ILL),
        lambda: DecisionTreeClassifier().fit(TABLE.to_numpy(), ILL),
    ],
    ids=["forest", "random splits", "scaled", "never split", "no names"],
)
def test_an_encoder_that_may_be_a_features_is_asked_about(model):
    bundle = {"model": model(), "label_encoder": SEXES}
    text, without, added = question(bundle)
    assert re.search(r"such as '(sex|x1)'.*classes 'female', 'male'", text)
    assert convert(bundle, entries=without).ir.outputs[0].class_names == ("0", "1")
    assert convert(bundle, entries=without + added).ir.outputs[0].class_names == ("female", "male")
    assert convert(bundle, class_names=["no", "yes"]).ir.outputs[0].class_names == ("no", "yes")


def test_an_encoder_names_the_classes_where_it_can_be_no_features():
    for encoders in {"le_target": OUTCOMES}, {"encoders": {"sex": SEXES, "illness": OUTCOMES}}:
        assert convert({"model": forest(), **encoders}).ir.outputs[0].class_names == ("healthy", "ill")
    iris = load_iris()
    bundle = (
        RandomForestClassifier(10, random_state=0).fit(iris.data, iris.target),
        LabelEncoder().fit(iris.target_names),
    )
    assert convert(bundle).ir.outputs[0].class_names == tuple(iris.target_names)


@pytest.mark.parametrize(
    ("classes", "text", "names"),
    [
        ((1, 2, 3), "3 green\n1 red\n2 amber", "red|amber|green"),
        ((0, 1, 2), "3. green\n1. red\n2. amber", "red|amber|green"),
        ((1, 2, 3), "2 - green\n0 - red\n1 - amber", "red|amber|green"),
        ((0, 1, 2), '{"3": "green", "1": "red", "2": "amber"}', "red|amber|green"),
        ((1, 3), "green,3\nred,1\namber,2", "red|green"),
        ((1, 2, 3), "3) green, 1) red, 2) amber", "red|amber|green"),
        ((-1, 10), "10: on\n-1: off", "off|on"),
        (("green", "red"), "1 red\n2 green", "green|red"),
        ((0, 1), "10 mg\n20 mg", "10 mg|20 mg"),
        ((1, 2, 3), "1 star\n2 stars\n3 stars", "1 star|2 stars|3 stars"),
        (("1 low", "2 high"), "2 high\n1 low", "1 low|2 high"),
        ((1, 2), "1.5 m\n2.5 km", "1.5 m|2.5 km"),
    ],
)
def test_numbered_labels(classes, text, names, tmp_path):
    (path := tmp_path / "labels.txt").write_text(text)
    tree = DecisionTreeClassifier().fit(np.arange(len(classes))[:, None], classes)
    assert convert(tree, labels=path).ir.outputs[0].class_names == tuple(names.split("|"))


def test_numbers_that_fit_neither_the_classes_nor_their_order_are_refused(tmp_path):
    (path := tmp_path / "labels.txt").write_text("1 red\n2 amber\n3 green")
    with pytest.raises(TreeflashError, match="name 3 classes"):
        convert(DecisionTreeClassifier().fit([[0], [1]], [0, 2]), labels=path)
