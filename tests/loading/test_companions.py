"""A model's scaler and labels, in files of their own or in one with it. Expected answers are scaled by hand."""

import datetime
import json
import pickle
from collections import OrderedDict
from functools import cache
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from click.testing import CliRunner
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, LabelEncoder, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeflash
from tests.checks import assert_exact
from tests.compiler.importers.agreement import raw_sums
from tests.tools import need_module
from treeflash import TreeflashError, cli, convert, load
from treeflash.compiler.ir import evaluate

pytestmark = pytest.mark.filterwarnings("ignore:X .*feature names")

TABLE, CLASSES = load_wine(as_frame=True, return_X_y=True)
TABLE = TABLE[["alcohol", "magnesium", "flavanoids", "color_intensity", "proline"]]
NAMES = ("Barbera", "Barolo", "Grignolino añejo")
ENCODER = LabelEncoder().fit(NAMES)
SCALER = StandardScaler().fit(TABLE)
SCALED = SCALER.transform(TABLE)


def fitted(rows, classes=CLASSES):
    return RandomForestClassifier(3, max_depth=3, random_state=0).fit(rows, classes)


@cache
def forest():
    return fitted(SCALED)


def assert_answers(model, wanted):
    """On the raw table."""
    assert [feature.name for feature in model.ir.features] == list(TABLE)
    decided = evaluate.decide(model.ir, raw_sums(model.ir, TABLE.to_numpy(np.float32)))
    assert [model.ir.outputs[0].labels[at] for at in decided[:, 0]] == list(wanted)
    assert len(set(wanted)) > 1


def names_of(model):
    return model.ir.outputs[0].class_names


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, exit_code=0):
    result = CliRunner().invoke(cli.treeflash, arguments)
    assert result.exit_code == exit_code, result.output
    return result


def saved(thing, name="model.pkl"):
    joblib.dump(thing, name)
    return name


def test_the_commands_fold_in_the_files_and_the_code_takes_raw_readings():
    imputer = SimpleImputer().fit(TABLE)
    scaler = MinMaxScaler().fit(imputer.transform(TABLE))
    estimator = fitted(scaler.transform(imputer.transform(TABLE)))
    model = saved(estimator), "--scaler", saved(imputer, "a.pkl"), "--scaler", saved(scaler, "b.pkl")
    model += "--labels", saved(ENCODER, "labels.pkl")
    TABLE.to_csv("wine.csv", index=False)
    assert run("generate", *model, "-o", "out", "--lang", "micropython", "--layout", "branches").stderr == ""
    assert NAMES[1] in Path("out/model.py").read_text("utf-8")
    run("generate", *model, "-o", "out")
    run("verify", *model, "--source", "out", "--data", "wine.csv")
    converted = convert(load("model.pkl"), scaler=["a.pkl", Path("b.pkl")], labels="labels.pkl")
    assert converted.ir.id in Path("out/model.h").read_text("utf-8")
    assert_answers(converted, estimator.predict(scaler.transform(imputer.transform(TABLE))))


@pytest.mark.parametrize("step", [StandardScaler(), RobustScaler(), FunctionTransformer(np.log1p)], ids=repr)
@pytest.mark.parametrize("named", ["scaler", "model", "both"])
def test_names_come_from_whichever_has_them(step, named):
    scaled = np.asarray((step := clone(step)).fit_transform(TABLE.to_numpy() if named == "model" else TABLE))
    estimator = fitted(scaled if named == "scaler" else pd.DataFrame(scaled, columns=TABLE.columns))
    assert_answers(convert(estimator, scaler=step), estimator.predict(scaled))


@pytest.mark.parametrize("columns", [["proline", "alcohol"], list(TABLE)[::-1]])
def test_a_scaler_of_some_columns_is_matched_by_name(columns):
    scaler, table = StandardScaler().fit(TABLE[columns]), TABLE.copy()
    table[columns] = scaler.transform(table[columns])
    model = convert(fitted(table), scaler=scaler)
    assert_answers(model, fitted(table).predict(table))
    assert treeflash.verify(model, TABLE).ok


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_boosters_own_file_takes_a_scaler(library):
    module = need_module(library)
    settings = {"n_estimators": 3, "verbosity": 0 if library == "xgboost" else -1}
    estimator = getattr(module, {"xgboost": "XGBClassifier", "lightgbm": "LGBMClassifier"}[library])(**settings)
    estimator.fit(SCALED, CLASSES)
    (estimator.get_booster() if library == "xgboost" else estimator.booster_).save_model("model.json")
    model = convert(load("model.json"), scaler=SCALER)
    assert_answers(model, estimator.predict(SCALED))
    assert treeflash.verify(model, TABLE).ok


@pytest.mark.parametrize(
    ("scaler", "words"),
    [
        (StandardScaler().fit(SCALED[:, :1]), "takes 5 columns, but the StandardScaler gives 1"),
        (StandardScaler(), "not fitted"),
        (PCA().fit(SCALED), "PCA cannot be folded"),
        (ENCODER, "--labels"),
        (DecisionTreeClassifier(), "scaler is a DecisionTreeClassifier"),
        ({"mean": [1], "std": [2]}, "holds 0 steps"),
    ],
    ids=range(6),
)
def test_what_is_no_scaler_for_this_model(scaler, words):
    assert words in run("verify", saved(forest()), "--scaler", saved(scaler, "scaler.pkl"), exit_code=2).stderr


@pytest.mark.parametrize("scaler", [SCALER, MinMaxScaler().fit(TABLE)], ids=repr)
def test_the_scaler_of_another_model_is_not_folded_in(scaler):
    bundle = {"forest": fitted(TABLE), "scaler": scaler}
    with pytest.raises(TreeflashError, match=r"is a raw reading.*--entry"):
        convert(bundle)
    assert_answers(convert(bundle, entries=["forest"]), bundle["forest"].predict(TABLE))
    with pytest.raises(TreeflashError, match=r"is a raw reading.*leave out --scaler"):
        convert(bundle["forest"], scaler=scaler)
    assert convert(bundle["forest"], scaler=scaler, accept_rows=True, accept_rounding=True).ir.kind.startswith(
        "Pipeline"
    )


def test_a_scaler_is_never_applied_twice():
    small = TABLE / TABLE.max()  # so that the thresholds do not give it away
    pipeline = make_pipeline(StandardScaler(), DecisionTreeClassifier(max_depth=2)).fit(small, CLASSES)
    twin = load(saved(pipeline[0], "scaler.pkl"))
    assert convert({"model": pipeline, "scaler": twin}, data=small).ir.id == convert(pipeline, data=small).ir.id
    for estimator, scaler in ((pipeline, twin), (forest(), [SCALER, saved(SCALER)])):
        with pytest.raises(TreeflashError, match="already in the model, or given twice"):
            convert(estimator, scaler=scaler)
    with pytest.raises(TreeflashError, match=r"'scaler' .* before the scaler in the model.*--entry"):
        convert({"model": pipeline, "scaler": StandardScaler().fit(small[:50])})


def test_a_files_own_step_is_not_dropped_for_a_scaler_of_another_kind():
    bundle = {"model": forest(), "fill": SimpleImputer().fit(TABLE)}
    with pytest.raises(TreeflashError, match=r"'fill' .* before --scaler.*--entry"):
        convert(bundle, scaler=SCALER)
    whole = make_pipeline(bundle["fill"], SCALER, forest())
    assert convert(bundle, scaler=SCALER, entries=["fill", "model"]).ir.id == convert(whole).ir.id
    replaced = convert({"model": forest(), "old": StandardScaler().fit(TABLE[:9])}, scaler=SCALER)
    assert_answers(replaced, forest().predict(SCALED))


class OwnScaler:
    pass


def test_a_step_that_does_not_load_is_not_taken_for_a_note():
    assert "OwnScaler cannot be folded" in run("verify", saved((OwnScaler(), forest())), exit_code=2).stderr


def test_columns_that_change_places_are_not_matched_by_position():
    table = pd.DataFrame(SCALED, columns=TABLE.columns.str.upper())
    with pytest.raises(TreeflashError, match="'alcohol' in different places"):
        convert(fitted(table.iloc[:, ::-1]), scaler=SCALER)
    assert_answers(convert(fitted(table), scaler=SCALER), forest().predict(SCALED))


def _notes():
    return {"when": datetime.datetime(2024, 1, 1), "rows": TABLE.head(), "path": Path("a"), "columns": TABLE.columns}


BUNDLES = {
    "dict": lambda: {"model": forest(), "scaler": SCALER, "label_encoder": ENCODER},
    "any keys": lambda: OrderedDict({1: ENCODER, "模型": forest(), "x": SCALER, "accuracy": np.float64(0.9)}),
    "tuple": lambda: (SCALER, forest(), ENCODER, list(TABLE)),
    "list": lambda: [forest(), ENCODER, SCALER],
    "nested": lambda: {"best": forest(), "all": {"rf": forest()}, "tools": (SCALER, ENCODER)},
    "notes": lambda: {"model": forest(), "scaler": SCALER, "le": ENCODER, **_notes()},
    "a feature's encoder": lambda: {
        "m": forest(),
        "s": SCALER,
        "y": ENCODER,
        "le_alcohol": LabelEncoder().fit([*"abc"]),
    },
}


@pytest.mark.parametrize("kind", BUNDLES)
def test_a_bundle_gives_its_model_scaler_and_labels(kind):
    for bundle in (BUNDLES[kind](), load(saved(BUNDLES[kind]()))):
        model = convert(bundle)
        assert_answers(model, forest().predict(SCALED))
        assert names_of(model) == NAMES
    assert_exact(bundle, TABLE, layouts=["auto"])


@pytest.mark.parametrize("protocol", [0, 1, 2, 5, "skops", "one after another"])
@pytest.mark.parametrize("kind", ["dict", "tuple", "list"])
def test_a_bundle_in_any_format(kind, protocol):
    bundle = BUNDLES[kind]()
    if protocol == "one after another":
        content = b"".join(map(pickle.dumps, bundle.values() if kind == "dict" else bundle))
    else:
        content = skops.io.dumps(bundle) if protocol == "skops" else pickle.dumps(bundle, protocol)
    Path("model").write_bytes(content)
    assert convert(load("model")).ir.id == convert(bundle).ir.id


def test_the_commands_say_what_was_taken_and_keep_stdout_for_json():
    result = run("verify", saved(BUNDLES["dict"]() | {"score": 0.9}), "--json")
    assert json.loads(result.stdout)["ok"]
    assert (
        "model.pkl: Took 'model' (RandomForestClassifier) as the model, 'scaler' (StandardScaler) as the scaler, "
        "'label_encoder' (LabelEncoder) as the class names. Ignored 'score' (float)."
    ) in result.stderr


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ({"svm": SVC().fit(SCALED, CLASSES)}, "2 models: 'model' (RandomForestClassifier), 'svm' (SVC)"),
        ({"pca": PCA().fit(SCALED)}, "'scaler' (StandardScaler), 'pca' (PCA)"),
        ({"other": LabelEncoder().fit([*"abc"])}, "'label_encoder' (LabelEncoder), 'other' (LabelEncoder)"),
    ],
    ids=range(3),
)
def test_an_ambiguous_bundle_is_listed_and_then_chosen_from(extra, words):
    path = saved(BUNDLES["dict"]() | extra)
    message = run("generate", path, "-o", "out", exit_code=2).stderr
    assert words in message and "--entry" in message
    run("generate", path, "-o", "out", *(f"--entry={key}" for key in BUNDLES["dict"]()))
    assert convert(BUNDLES["dict"]()).ir.id in Path("out/model.h").read_text("utf-8")


def test_bundles_with_nothing_to_take():
    assert "no model among the entries: 'a' (int)" in run("verify", saved({"a": 1}), exit_code=2).stderr
    assert "no entry 'b'. The entries are 'a'" in run("verify", "model.pkl", "--entry", "b", exit_code=2).stderr
    assert "Leave out --entry" in run("verify", saved(forest()), "--entry", "b", exit_code=2).stderr


def test_an_encoder_that_does_not_fit_the_classes_is_ignored():
    for estimator in (fitted(TABLE, CLASSES > 0), DecisionTreeRegressor(max_depth=1).fit(TABLE, CLASSES)):
        assert "Ignored '1' (LabelEncoder)" in convert((estimator, ENCODER)).note


def _text(text, encoding="utf-8"):
    return lambda path: path.write_bytes(text.encode(encoding))


@pytest.mark.parametrize(
    "write",
    [
        lambda path: joblib.dump(ENCODER, path, compress=3),
        lambda path: joblib.dump({"le": ENCODER, "scaler": SCALER}, path),
        lambda path: path.write_bytes(pickle.dumps(list(NAMES))),
        lambda path: joblib.dump(dict(enumerate(NAMES)), path),
        lambda path: joblib.dump({name: np.int64(at) for at, name in reversed([*enumerate(NAMES)])}, path),
        lambda path: np.save(path, np.array(NAMES)),
        lambda path: np.save(path, np.array(NAMES, object)),
        _text(json.dumps(NAMES)),
        _text(json.dumps(dict(enumerate(NAMES))), "utf-8-sig"),
        _text("\r\n".join(NAMES) + "\r\n\r\n", "cp1252"),
        _text("\n".join(NAMES), "utf-16"),
        _text("".join(f'"{name}";;\n;;\n' for name in NAMES)),
        _text(", ".join(NAMES)),
        _text(";".join(NAMES)),
        _text("".join(f"{at} {name}\n" for at, name in enumerate(NAMES))),
        _text("".join(f"{at},{NAMES[at]}\n" for at in (2, 0, 1))),
        _text("".join(f"{NAMES[at]}: {at}\n" for at in (2, 0, 1))),
    ],
    ids=range(17),
)
def test_labels_as_people_keep_them(write):
    write(Path("labels.npy"))
    assert names_of(convert(forest(), labels="labels.npy")) == NAMES


def test_labels_in_a_pandas_index_need_trust():
    assert "--trust" in run("verify", saved(forest()), "--labels", saved(pd.Index(NAMES), "l.pkl"), exit_code=2).stderr


def test_labels_go_by_number_where_training_missed_a_class():
    estimator = fitted(TABLE[CLASSES != 1], CLASSES[CLASSES != 1])
    for labels in (ENCODER, NAMES, dict(enumerate(NAMES))):
        assert names_of(convert(estimator, labels=labels)) == NAMES[::2]
    assert names_of(convert(fitted(TABLE, CLASSES + 1), labels=NAMES)) == NAMES
    assert names_of(convert(fitted(TABLE, np.take(NAMES, CLASSES)), labels=NAMES[::-1])) == NAMES
    assert names_of(convert(fitted(TABLE, np.char.lower(NAMES)[CLASSES]), labels=NAMES[::-1])) == NAMES


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"labels": ["name", *NAMES]}, "name 4 classes .* the model has 3"),
        ({"labels": LabelEncoder().fit([*"ab"])}, "name 2 classes"),
        ({"labels": SCALER}, "StandardScaler that names no classes"),
        ({"labels": "absent.txt"}, "Cannot read"),
        ({"labels": NAMES, "class_names": NAMES}, "only one"),
    ],
    ids=range(5),
)
def test_labels_that_do_not_fit(options, words):
    with pytest.raises(TreeflashError, match=words):
        convert(forest(), **options)


def test_class_names_that_train_kept_last_until_the_classes_change():
    TABLE.assign(wine=CLASSES).to_csv("wine.csv", index=False)
    run("train", "wine.csv", "--target", "wine", "--max-depth", "2", "--class-names", ",".join(NAMES))
    estimator = load("wine.joblib")
    assert names_of(convert(estimator)) == NAMES
    assert names_of(convert(estimator, class_names=[*"abc"])) == (*"abc",)
    assert names_of(convert(estimator.fit(TABLE, CLASSES + 1))) == (*"123",)
