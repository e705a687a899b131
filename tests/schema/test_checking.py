"""Rows that cannot be like a model's training rows fail, and all others pass."""

import json
import warnings
from functools import cache
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn import datasets
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, RobustScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from tests.models import TRIAGE_CSV
from treeflash import TreeflashError, cli, convert, verify
from treeflash.schema.checking import why_unsuitable
from treeflash.support.errors import ScalerWarning
from treeflash.testing import assert_equivalent


def one_sensor():
    random = np.random.default_rng(0)
    reading = random.normal(2000, 300, 600)
    return pd.DataFrame({"soil": reading.round()}), pd.Series(reading + random.normal(0, 60, 600) > 2100)


def accelerations():
    random = np.random.default_rng(0)
    moving = random.integers(0, 2, 600)
    values = random.normal(0, 1, (600, 3)) * (0.05 + 0.5 * moving[:, None]) + [0, 0, 1]
    return pd.DataFrame(values, columns=["ax", "ay", "az"]), pd.Series(moving)


def room():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"temperature": random.normal(22, 4, 600), "volts": random.normal(1.6, 0.3, 600)}).round(2)
    return table, (table.temperature + 10 * table.volts + random.normal(0, 2, 600) > 38).astype(int)


TABLES = {
    "iris": lambda: datasets.load_iris(return_X_y=True, as_frame=True),
    "wine": lambda: datasets.load_wine(return_X_y=True, as_frame=True),
    "triage": lambda: ((table := pd.read_csv(TRIAGE_CSV)).drop(columns="nivel"), table.nivel),
    "one sensor": one_sensor,
    "cancer": lambda: datasets.load_breast_cancer(return_X_y=True, as_frame=True),
    "accelerations": accelerations,
}
SCALERS = [StandardScaler, MinMaxScaler, RobustScaler]
ESTIMATORS = {
    "stump": DecisionTreeClassifier(max_depth=1, random_state=0),
    "tree": DecisionTreeClassifier(max_depth=3, random_state=0),
    "forest": RandomForestClassifier(10, random_state=0),
}


@cache
def halves(name):
    return train_test_split(*TABLES[name](), test_size=0.3, random_state=0)


def parts_of(rows, labels):
    """The table, a recording of each class, small tables, and the table with a few odd rows."""
    odd = rows.copy().astype(float)
    odd.iloc[::20] *= 1000
    small = [rows[start : start + size] for size in (1, 3, 8) for start in range(0, 40, 8)]
    return [rows, *(rows[labels == label] for label in labels.unique()), *small, odd]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*words, **files):
    for name, thing in files.items():
        thing.to_csv(f"{name}.csv", index=False) if isinstance(thing, pd.DataFrame) else joblib.dump(
            thing, f"{name}.pkl"
        )
    return CliRunner().invoke(cli.treeflash, list(words))


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("table", TABLES)
class TestScalers:
    @pytest.mark.parametrize("scaler", SCALERS)
    def test_raw_rows_fail_and_scaled_ones_pass(self, table, estimator, scaler):
        learn, test, answers, test_answers = halves(table)
        step = scaler().set_output(transform="pandas").fit(learn)
        bare = clone(ESTIMATORS[estimator]).fit(step.transform(learn), answers)
        model, whole = convert(bare).ir, convert(bare, scaler=step).ir
        # In g, raw readings look like a scaler's output. And a stump on a yes or no answers alike without its scaler.
        if table != "accelerations" and (bare.predict(learn) != bare.predict(step.transform(learn))).any():
            assert all("--scaler" in (why_unsuitable(model, rows) or "") for rows in (learn, test))
        for rows in parts_of(test, test_answers):
            assert not why_unsuitable(model, step.transform(rows))
            assert not why_unsuitable(model, step.transform(rows).round(3))
            assert not why_unsuitable(whole, rows)

    def test_a_model_of_raw_readings_takes_its_own_kind(self, table, estimator):
        learn, test, answers, test_answers = halves(table)
        fitted = clone(ESTIMATORS[estimator]).fit(learn, answers)
        another_day = [test + steps * learn.std() for steps in (-2, 2)]
        for data, rows in product((None, learn), [*parts_of(test, test_answers), *another_day]):
            assert not why_unsuitable(convert(fitted, data=data).ir, rows)


def wine_without_its_scaler():
    rows, labels = TABLES["wine"]()
    scaler = StandardScaler().set_output(transform="pandas").fit(rows)
    return RandomForestClassifier(5, random_state=0).fit(scaler.transform(rows), labels), scaler, rows


def test_every_command_fails_and_the_scaler_or_the_option_cures_it():
    bare, scaler, rows = wine_without_its_scaler()
    commands = {"verify --max-rows 9 --data": 1, "predict": 2, "report --data": 2, "generate -o out --data": 2}
    for command, exit_code in commands.items():
        words = [command.split()[0], "m.pkl", *command.split()[1:], "t.csv"]
        done = run(*words, m=bare, t=rows, s=scaler)
        assert done.exit_code == exit_code and "'proline' is about" in done.output and "--scaler" in done.output
        for cure in ["--scaler", "s.pkl"], ["--accept-rows"]:
            done = run(*words, *cure)
            assert (done.exit_code, done.stderr) == (0, "")
    assert assert_equivalent(bare, rows, scaler=scaler, max_rows=9).data_rows == len(rows)
    assert not verify(convert(bare), rows, max_rows=9).ok
    assert verify(convert(bare, accept_rows=True), rows, max_rows=9).ok


def test_it_fails_in_every_form_of_the_result():
    bare, _, rows = wine_without_its_scaler()
    done = run("verify", "m.pkl", "--data", "t.csv", "--json", "--junit", "j.xml", "--max-rows", "9", m=bare, t=rows)
    report = json.loads(done.stdout)
    assert (report["ok"], report["mismatches"]) == (False, 0) and "--scaler" in report["problems"][0]
    assert "--scaler" in ElementTree.parse("j.xml").find("testsuite/testcase/failure").get("message")


def test_with_no_rows_there_is_one_warning():
    bare, _, _ = wine_without_its_scaler()
    for call in (lambda model: verify(model, max_rows=9), lambda model: model.write("out")):
        with pytest.warns(ScalerWarning, match="--scaler"):
            call(convert(bare))
    with warnings.catch_warnings(action="error", category=ScalerWarning):
        done = run("verify", "m.pkl", "--max-rows", "9", m=bare)
    assert (done.exit_code, done.output.count("as a scaler gives")) == (0, 1)


def test_a_scaler_that_lies_nearby_is_not_advised():
    rows, labels = accelerations()
    forest = clone(ESTIMATORS["forest"]).fit(rows, labels)
    assert run("generate", "m.pkl", "-o", "out", m=forest, scaler=StandardScaler().fit(rows)).stderr == ""


def test_rows_that_are_scaled_twice():
    bare, scaler, rows = wine_without_its_scaler()
    assert "may be scaled already" in why_unsuitable(convert(bare, scaler=scaler).ir, scaler.transform(rows))


@pytest.mark.parametrize("knows", ["table", "scaler", "thresholds"])
@pytest.mark.parametrize(
    ("column", "scale", "offset", "cause"),
    [
        ("temperature", 1.8, 32, "x * 0.5556 -17.78."),
        ("volts", 1000, 0, "x * 0.001."),
        ("volts", 1, 77777, "another unit"),
    ],
)
def test_another_unit(knows, column, scale, offset, cause):
    rows, labels = room()
    steps = [StandardScaler()] if knows == "scaler" else []
    estimator = make_pipeline(*steps, clone(ESTIMATORS["forest"])).fit(rows, labels)
    model = convert(estimator, data=rows if knows == "table" else None).ir
    problem = why_unsuitable(model, rows.assign(**{column: rows[column] * scale + offset}))
    assert repr(column) in problem and cause in problem


def rare_fires(n_fires):
    random = np.random.default_rng(0)
    is_fire = np.arange(3000) < n_fires
    normal = random.normal([22, 5], [2, 1], (3000, 2))
    rows = np.where(is_fire[:, None], random.normal([72, 50], [5, 8], (3000, 2)), normal)
    return pd.DataFrame(rows, columns=["temperature", "smoke"]).round(1), is_fire


@pytest.mark.parametrize("n_fires", [5, 50, 150])
@pytest.mark.parametrize("scaler", [None, *SCALERS])
def test_a_rare_class_that_lies_far_out(scaler, n_fires):
    rows, is_fire = rare_fires(n_fires)
    step = scaler and scaler().set_output(transform="pandas").fit(rows)
    forest = clone(ESTIMATORS["forest"]).fit(step.transform(rows) if step else rows, is_fire)
    for data in rows, None:
        assert not why_unsuitable(convert(forest, scaler=step, data=data).ir, rows[is_fire])


@pytest.mark.parametrize("scaler", [StandardScaler, RobustScaler])
def test_the_right_scaler_is_taken_though_a_rare_class_makes_its_output_look_raw(scaler):
    random, is_fall = np.random.default_rng(0), np.arange(2000) < 20
    rows = np.where(is_fall[:, None], random.normal(250, 20, (2000, 3)), random.normal(0, 8, (2000, 3))).round(1)
    step = scaler().fit(rows)
    forest = RandomForestClassifier(30, random_state=0).fit(step.transform(rows), is_fall)
    assert convert(forest, scaler=step, data=rows).problem is None


def test_a_scaler_of_only_some_columns_that_is_left_out():
    rows, labels = room()
    rows["hour"] = np.arange(len(rows)) % 24
    scaled = rows.assign(temperature=(rows.temperature - rows.temperature.mean()) / rows.temperature.std())
    model = convert(clone(ESTIMATORS["forest"]).fit(scaled, labels | (rows.hour > 20))).ir
    assert "'temperature'" in why_unsuitable(model, rows) and "--scaler" in why_unsuitable(model, rows)
    assert not why_unsuitable(model, scaled)


def test_an_anomaly_detector_takes_a_recording_of_a_fault():
    rows, _ = room()
    assert not why_unsuitable(convert(IsolationForest(n_estimators=5).fit(rows), data=rows).ir, rows * 10)


def test_no_known_category():
    table = pd.DataFrame({"sex": ["female", "male"] * 20, "age": np.arange(40)})
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["sex"]), remainder="passthrough")
    model = convert(make_pipeline(encoder, DecisionTreeClassifier()).fit(table, table.sex == "male")).ir
    problem = why_unsuitable(model, table.replace({"female": "F", "male": "M"}))
    assert "'sex'" in problem and "'female', 'male'" in problem
    assert not why_unsuitable(model, table.assign(sex=["other", *table.sex[1:]]))
    assert not why_unsuitable(model, table.assign(sex=table.sex.str.upper()))


def test_train_fails_on_a_test_table_in_another_unit_and_saves_nothing():
    rows, labels = room()
    table = rows.assign(heat=labels)
    words = "train", "a.csv", "--target", "heat", "--test", "b.csv", "--max-depth", "3"
    done = run(*words, a=table, b=table.assign(temperature=table.temperature * 1.8 + 32))
    assert done.exit_code == 2 and "b.csv: 'temperature'" in done.stderr and not Path("a.joblib").exists()
    assert run(*words, "--accept-rows").exit_code == 0


def recording(rate):
    time = np.arange(1200)
    values = np.sin(time * np.where(time < 600, 0.1, 0.9)).round(3)
    return pd.DataFrame({"time_ms": time * 1000 // rate, "ax": values, "label": np.where(time < 600, "walk", "run")})


def test_another_sampling_rate():
    assert run("train", "slow.csv", "--window", "20", slow=recording(50), fast=recording(100)).exit_code == 0
    for words, exit_code in (["predict", "slow.joblib"], 2), (["verify", "slow.joblib", "--data"], 1):
        assert run(*words, "slow.csv").exit_code == 0
        done = run(*words, "fast.csv")
        assert done.exit_code == exit_code and "100 samples a second, and the model learnt from 50" in done.output


def test_a_clock_that_train_was_told_is_wrong():
    assert run("train", "a.csv", "--window", "20", "--rate", "50", a=recording(100)).exit_code == 0
    assert run("predict", "a.joblib", "a.csv").exit_code == 0


def test_an_unsuitable_table_is_refused_as_the_training_table():
    bare, _, rows = wine_without_its_scaler()
    with pytest.raises(TreeflashError, match="--accept-rows"):
        convert(bare, data=rows)
    assert not any(column.range for column in convert(bare, data=rows, accept_rows=True).ir.schema.columns)
