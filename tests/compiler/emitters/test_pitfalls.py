"""The ways in which exporters of trees have gone wrong, each on a small input that shows it."""

import re
import subprocess

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeflash
from tests.checks import LAYOUTS, WARNINGS, assert_exact, gcc, python_module
from tests.models import triage

NAN = float("nan")
AWKWARD_NAMES = [
    "presión (mmHg)",
    "幸存",
    "int",
    "LOW",
    "a b",
    "a_b",
    "*/",
    '"',
    "??/",
    "%s",
    "new\nline",
    "end\\",
    "/*",
]
AWKWARD_NAMES += ["", "walk", "_tree", '"""', "\u202e", "{{ x }}"]


def tree(x, y, **options):
    return DecisionTreeClassifier(random_state=0, **options).fit(np.reshape(x, (len(y), -1)), y)


def run_c(folder, main, *sources, language="c"):
    (folder / "main.txt").write_text(main, "utf-8")
    objects = [f"{source}.o" for source in sources]
    for source, target in zip(sources, objects, strict=True):
        subprocess.run([gcc(), "-std=c99", *WARNINGS, "-c", source, "-o", target], cwd=folder, check=True)
    subprocess.run([gcc(), *objects, *WARNINGS, "-x", language, "main.txt", "-o", "main"], cwd=folder, check=True)
    return subprocess.run([folder / "main"], capture_output=True, check=True).stdout


def test_a_reading_on_the_threshold_goes_left():
    model = assert_exact(tree([0, 2], ["low", "high"]), [[1.0]])
    assert python_module(model)["predict"]([1]) == "low"


@pytest.mark.parametrize("scale", [1e-7, 1, 1e30])
def test_thresholds_are_neither_rounded_nor_cut(scale):
    random = np.random.default_rng(0)
    rows = (random.random((60, 2)) * scale * (30 if scale < 1 else 1)).astype(np.float32)
    fitted = tree(rows, random.integers(0, 3, 60))
    on = np.float32(fitted.tree_.threshold[fitted.tree_.feature >= 0])
    beside = np.concatenate([on, np.nextafter(on, np.float32(np.inf)), np.nextafter(on, np.float32(-np.inf))])
    assert len(on) > 5
    assert_exact(fitted, np.column_stack([beside, beside]))


def test_a_threshold_between_two_neighbouring_floats_is_rounded_down():
    low = np.nextafter(np.float32(16), np.float32(17))
    high = np.nextafter(low, np.float32(17))
    fitted = tree([low, high], [0, 1])
    assert np.float32(fitted.tree_.threshold[0]) == high
    assert_exact(fitted, [[low], [high]])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_label_is_returned_and_not_its_position(tmp_path, layout):
    treeflash.convert(tree([1, 2, 3], [10, 20, 30]), "m").write(tmp_path, layout=layout)
    main = """#include <stdio.h>
#include "m.h"
int main(void) { float x; for (x = 1; x < 4; x++) printf("%d ", (int)m_predict(&x)); return 0; }
"""
    assert run_c(tmp_path, main, "m.c") == b"10 20 30 "


@pytest.mark.parametrize(
    "labels", [[-1, 1], [False, True], [1.0, 7.0], ["sí", "幸存"], [-(2**31) + 1, 2**31 - 1]], ids=str
)
def test_labels_of_any_kind(labels):
    model = assert_exact(tree([0, 1], labels))
    assert [python_module(model)["predict"]([x]) for x in (0, 1)] == labels


def test_a_label_that_int32_cannot_hold_is_refused():
    with pytest.raises(treeflash.TreeflashError, match="label 1099511627776 does not fit"):
        treeflash.convert(tree([0, 1], [0, 2**40])).generate("c")


@pytest.mark.parametrize("labels", [[0, 0, 0, 1], [0, 1, 1, 1]])
def test_nan_follows_a_tree_that_was_trained_without_it(labels):
    fitted = tree([0, 1, 2, 3], labels)
    model = assert_exact(fitted, [[NAN], [-NAN]])
    assert python_module(model)["predict"]([NAN]) == fitted.predict([[NAN]])[0] == np.median(labels)


def test_a_split_on_being_missing_prints_no_infinity():
    model = assert_exact(tree([0, 1, NAN, NAN], [0, 0, 1, 1]))
    source = model.generate("c", "branches").files["model.c"]
    assert "if (is_missing(x, MODEL_FEATURE_X0))" in source
    assert not re.search(r"\binff?\b", source)


def test_a_tree_of_depth_2999():
    fitted = tree(np.arange(3000), np.arange(3000) % 2)
    assert fitted.get_depth() == 2999
    model = assert_exact(fitted)
    predict = python_module(model, "branches")["predict"]
    assert [predict([x]) for x in (0, 1, 1500, 2998, 2999)] == [0, 1, 0, 0, 1]


@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeClassifier(min_samples_leaf=100).fit([[0], [1], [2]], [0, 1, 1]),
        DecisionTreeClassifier().fit([[0], [1]], [7, 7]),
        DecisionTreeRegressor().fit([[0], [1]], [0.1, 0.1]),
        RandomForestClassifier(3).fit([[0], [1]], ["a", "a"]),
        RandomForestClassifier(3, min_samples_leaf=100, random_state=0).fit([[0], [1], [2]], [0, 1, 1]),
    ],
    ids=["one leaf", "one class", "one number", "a forest of one class", "a forest of stumps"],
)
def test_models_that_ask_nothing(estimator):
    assert_exact(estimator)


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_every_output_is_given(kind):
    fitted = kind().fit([[0], [1], [2]], [[1, 5], [2, 5], [2, 9]])
    model = assert_exact(fitted)
    assert python_module(model)["predict"]([2]) == [2, 9]


@pytest.mark.parametrize("language", ["c", "c++"])
def test_two_models_link_and_a_header_may_be_included_twice(tmp_path, language):
    treeflash.convert(tree([0, 2], [1, 2]), "one").write(tmp_path)
    treeflash.convert(tree([0, 2], [4, 3]), "two").write(tmp_path)
    main = """#include <stdio.h>
#include "one.h"
#include "two.h"
#include "one.h"
int main(void) { float x = 0; printf("%d %d", (int)one_predict(&x), (int)two_predict(&x)); return 0; }
"""
    assert run_c(tmp_path, main, "one.c", "two.c", language=language) == b"1 4"


@pytest.mark.parametrize("kind", [DecisionTreeClassifier(), RandomForestClassifier(3, random_state=0)], ids=type)
def test_names_stay_text(kind):
    count = len(AWKWARD_NAMES)
    fitted = kind.fit(np.eye(count), AWKWARD_NAMES)
    model = assert_exact(fitted, feature_names=[name or "?" for name in AWKWARD_NAMES])
    module = python_module(model, "branches")
    assert module["FEATURES"] == tuple(name or "?" for name in AWKWARD_NAMES)
    assert module["CLASSES"] == module["CLASS_NAMES"] == tuple(sorted(AWKWARD_NAMES))
    defined = re.findall(r"^#define (\w+)", model.generate("c").files["model.h"], re.MULTILINE)
    assert len(set(defined)) == len(defined) > 2 * count
    assert all(name.startswith("MODEL_") for name in defined)


@pytest.mark.parametrize("name", ["2 模型", "int", "math", "tree", "../up"])
def test_any_name_for_a_model(name):
    assert_exact(tree([0, 2], [0, 1]), name=name, layouts=["branches"])


def test_a_forest_averages_probabilities_and_does_not_count_votes():
    forest = RandomForestClassifier(3, bootstrap=False).fit([[0], [1]], [0, 1])
    for member, share in zip(forest.estimators_, [0.51, 0.51, 0], strict=True):
        member.tree_.value[2, 0] = [1 - share, share]
    model = assert_exact(forest)
    assert python_module(model)["predict"]([1]) == forest.predict([[1]])[0] == 0


def test_ties_that_float64_rounding_decides():
    rows, unseen, labels, _ = triage()
    forest = RandomForestClassifier(4, min_samples_leaf=3, bootstrap=False, random_state=0).fit(rows, labels)
    mixed = unseen.sample(20_000, replace=True, random_state=0).apply(np.random.default_rng(0).permutation)
    shares = np.sort(forest.predict_proba(mixed), axis=1)
    gaps = shares[:, -1] - shares[:, -2]
    assert np.any((gaps > 0) & (gaps < 1e-12)), "no row is decided by rounding"
    assert_exact(forest, mixed[gaps < 1e-12])


def test_260_trees_overflow_no_counter():
    assert_exact(RandomForestClassifier(260, bootstrap=False).fit([[0], [1], [2]], [0, 1, 2]))


def test_300_features_and_300_classes_overflow_no_index():
    assert_exact(tree(np.random.default_rng(0).normal(size=(900, 300)), np.arange(900) % 300, splitter="random"))


def test_40_000_nodes_overflow_no_offset():
    random = np.random.default_rng(0)
    fitted = DecisionTreeRegressor().fit(random.normal(size=(20_500, 3)), random.normal(size=20_500))
    assert fitted.tree_.node_count > 40_000
    model = treeflash.convert(fitted)
    for layout in LAYOUTS:
        assert treeflash.verify(model, layout=layout).ok


def test_no_function_grows_with_the_forest():
    rows, _, labels, _ = triage()
    forest = RandomForestClassifier(500, max_depth=10, max_samples=60, random_state=0).fit(rows, labels)
    source = treeflash.convert(forest).generate("c", "branches").files["model.c"]
    assert len(re.findall(r"^NOINLINE \w+ tree_\d+\(", source, re.MULTILINE)) == 500
    assert max(body.count("\n") for body in re.findall(r"^{\n.*?^}", source, re.MULTILINE | re.DOTALL)) < 1000


@pytest.mark.parametrize("threshold", [0.0, 1.5])
@pytest.mark.parametrize("depth", [1, None])
def test_a_cutoff_that_always_gives_one_class(threshold, depth):
    forest = RandomForestClassifier(3, max_depth=depth, random_state=0)
    assert_exact(FixedThresholdClassifier(forest, threshold=threshold).fit(np.arange(12)[:, None], np.arange(12) % 2))
