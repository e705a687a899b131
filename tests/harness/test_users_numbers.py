"""The user's rows go to the estimator as the user holds them."""

import json

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from tests.harness.edits import redefine
from treeflash import convert, verify
from treeflash.cli import treeflash


def run(estimator, table, folder, *options):
    joblib.dump(estimator, folder / "m.joblib")
    table.to_csv(folder / "t.csv", index=False)
    return CliRunner().invoke(
        treeflash, ["verify", str(folder / "m.joblib"), "--data", str(folder / "t.csv"), *options]
    )


@pytest.fixture(scope="module")
def fine_readings():
    """The model shows nothing amiss: its one threshold is 50. Only the table has readings that round to that."""
    table = pd.DataFrame({"other": 1.5, "level": np.tile([0.0, 100.0], 20)})
    estimator = HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=2).fit(table, table.level > 50)
    return estimator, pd.DataFrame({"other": 1.5, "level": [49.0, 50.0, 50.0000001, 50.0000002, 51.0]})


@pytest.mark.parametrize("form", [lambda table: table, pd.DataFrame.to_numpy, lambda table: table.to_numpy().tolist()])
def test_a_column_that_loses_its_digits_fails_by_name(fine_readings, form):
    estimator, table = fine_readings
    differing = estimator.predict(table) != estimator.predict(table.astype("float32"))
    result = verify(convert(estimator), form(table))
    assert (result.ok, result.mismatches) == (False, differing.sum())
    assert [mismatch.data_row for mismatch in result.details] == [3, 4]
    (problem,) = result.targets["native"].problems
    assert "'level' needs more digits" in problem and "Subtract an offset" in problem
    assert result.details[0].readings == {"other": "1.5", "level": "50.0000001 (50 as a float32)"}


def test_a_files_numbers_are_not_rounded_first(fine_readings, tmp_path):
    done = run(*fine_readings, tmp_path)
    assert (done.exit_code, "'level' needs more digits" in done.stdout) == (1, True)


def test_accepting_the_rounding_passes_and_says_so(fine_readings, tmp_path):
    done = run(*fine_readings, tmp_path, "--accept-rounding")
    assert (done.exit_code, "5 of yours, rounded to float32 for Python too" in done.stdout) == (0, True)


def test_a_float32_table_loses_nothing(fine_readings):
    estimator, table = fine_readings
    assert verify(convert(estimator), table.astype("float32")).ok


def test_a_float32_model_fails_on_a_float64_file_only_where_python_differs(tmp_path):
    table, labels = load_breast_cancer(return_X_y=True, as_frame=True)
    estimator = HistGradientBoostingClassifier(max_iter=3).fit(narrow := table.astype("float32"), labels)
    differs = np.abs(estimator.predict_proba(table) - estimator.predict_proba(narrow)).max(axis=1) > 1e-5
    report = json.loads(run(estimator, table, tmp_path, "--json", "--max-rows", "8").stdout)
    assert report["mismatches"] == differs.sum() > 0
    assert "fitted on float32" in report["targets"]["native"]["problems"][0]
    assert run(estimator, table[~differs], tmp_path, "--max-rows", "8").exit_code == 0
    assert run(estimator, table, tmp_path, "--max-rows", "8", "--accept-rounding").exit_code == 0


def test_a_float32_table_is_not_told_to_cast_to_float32():
    table = pd.DataFrame({"level": np.tile([0.1, 0.3], 20)})
    estimator = HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=2).fit(table, table.level > 0.2)
    (problem,) = verify(convert(estimator), pd.DataFrame({"level": [0.2]}, dtype="float32")).targets["native"].problems
    assert "holds 'level' as float32" in problem and "--float32" in problem and "more digits" not in problem


def test_rows_that_python_refuses_are_counted_in_a_note():
    table = pd.DataFrame({"sex": ["female", "male"] * 2})
    model = convert(make_pipeline(OneHotEncoder(), DecisionTreeClassifier()).fit(table, [0, 1] * 2))
    result = verify(model, pd.DataFrame({"sex": ["male", "F", "M"]}))
    assert result.ok and "Python raises on 2 rows of yours, from row 2" in result.summary()
    assert not verify(model, table).notes


def test_wrong_code_is_not_blamed_on_a_column(fine_readings, tmp_path):
    estimator, table = fine_readings
    convert(estimator).write(tmp_path)
    redefine(tmp_path / "model.c", "model_predict", "int32_t model_predict(const float *x) { return 0; }")
    result = verify(convert(estimator), table.iloc[[0, 4]], source=tmp_path)
    assert (result.details[0].data_row, result.targets["native"].problems) == (2, [])
