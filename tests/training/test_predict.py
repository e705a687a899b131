import io
import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

from tests import zoo
from tests.models import ROOT

AS_LOGGED = ROOT / "tests" / "data" / "as-logged"
CLEAN = AS_LOGGED / "clean.csv"


@pytest.fixture
def model(shell):
    return shell.train(CLEAN, "regar", "--max-depth", "2", "-o", "m.joblib")[1]


@pytest.mark.parametrize("name", ["clean.csv", "boot-text.txt", "plotter-labels.txt", "units-in-cells.csv"])
def test_a_table_gets_the_estimators_answers(shell, model, name):
    found = pd.read_csv(io.StringIO(shell.run("predict", "m.joblib", AS_LOGGED / name).stdout))
    rows = pd.read_csv(CLEAN).drop(columns="regar")
    assert list(found) == [*rows, "regar", "prediction", "probability no", "probability sí"]
    assert found["prediction"].tolist() == model.predict(rows).tolist()
    np.testing.assert_allclose(found.iloc[:, -2:], model.predict_proba(rows), atol=1e-6)


def test_cells_stay_as_they_were_and_stay_text(shell, model):
    Path("t.csv").write_text("id;Suelo;temp;hum;prediction\n007;700;-1,50;;=1+1\n008;300;30,0;40\n", "utf-8")
    for _ in range(2):
        shell.run("predict", "m.joblib", "t.csv", "-o", "out.csv")
    header, first, second = (line.split(";") for line in Path("out.csv").read_text("utf-8-sig").splitlines())
    assert (header[5], first[:5], second[:5]) == (
        "prediction (2)",
        ["007", "700", "-1,50", "", "'=1+1"],
        ["008", "300", "30,0", "40", ""],
    )
    share = model.predict_proba(pd.DataFrame({"temp": [30], "hum": 40, "suelo": 300}))[0, 0]
    assert float(second[6].replace(",", ".")) == pytest.approx(share, abs=1e-6)


@pytest.mark.parametrize(
    "words",
    [
        ["-3.5,?,800"],
        ["-3.5,", "?,", "800"],
        ["-3.5", "?", "800"],
        ["-3,5", "?", "800"],
        ["-3,5; ?; 800"],
        ["suelo=800", "TEMP=-3.5", "hum=?"],
    ],
)
def test_a_typed_reading(shell, model, words):
    row = pd.DataFrame({"temp": [-3.5], "hum": np.nan, "suelo": 800})
    (found,) = json.loads(shell.run("predict", "m.joblib", *words, "--json").stdout)["predictions"]
    assert list(found.values()) == [*model.predict(row), *model.predict_proba(row)[0]]
    assert shell.run("predict", "m.joblib", *words).stdout.startswith(f"prediction: {model.predict(row)[0]}\n")


def test_a_reading_that_starts_with_a_minus_and_holds_an_options_letter(shell):
    Path("t.csv").write_text(
        "temp,side,y\n" + "".join(f"{at - 9},north,{'ab'[at > 9]}\n{at - 9},south,c\n" for at in range(20)), "utf-8"
    )
    shell.train("t.csv", "y", "--max-depth", "2")
    assert shell.run("predict", "t.joblib", "-3,north").stdout.startswith("prediction: a\n")


def test_a_line_break_in_a_cell_starts_no_row(shell, model):
    Path("t.csv").write_bytes(b'temp,hum,suelo,note\n20,40,700,"a\r=1+1"\n21,40,300,b\n')
    shell.run("predict", "m.joblib", "t.csv", "-o", "out.csv")
    assert pd.read_csv("out.csv")["note"].tolist() == ["a\n=1+1", "b"]


@pytest.mark.parametrize("name", ["DecisionTree-regression", "tree-two-outputs", "titanic-tree"])
def test_models_that_train_did_not_make(shell, name):
    case = zoo.case(name)
    joblib.dump(case.estimator, "m.joblib")
    case.table.to_csv("t.csv", index=False)
    found = pd.DataFrame(json.loads(shell.run("predict", "m.joblib", "t.csv", "--json").stdout)["predictions"])
    expected = case.estimator.predict(case.table).reshape(len(found), -1)
    assert np.array_equal(found.filter(like="prediction").to_numpy().astype(str), expected.astype(str))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("1,2", "has 2 values, and the model takes 3: temp, hum, suelo"),
        ("1,two,3", "'two' is not a number"),
        ("temp=1 hum=2", "no column 'suelo'"),
        ("none.csv", "Cannot read none.csv"),
        ("1,2,3 --jsno", "No such option"),
        ("t.csv -o t.csv", "will not write there"),
        ("t.csv -o m.joblib", "will not write there"),
        ("t.csv -o mine.csv", "did not write it"),
        ("t.csv -o out.xlsx", "ends in .csv"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(shell, model, words, message):
    for name in ("t.csv", "mine.csv"):
        Path(name).write_bytes(CLEAN.read_bytes())
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in shell.run("predict", "m.joblib", *words.split(), exit_code=2).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "reading", ["soil humidity=40 air temp=21 sky=partly cloudy", "Sky=partly cloudy air temp=21 soil humidity=40"]
)
def test_a_typed_reading_whose_names_have_spaces(shell, reading):
    rows = [
        f"{soil},{air},{sky},{(soil, air, sky) == (40, 21, 'partly cloudy')}"
        for soil in (30, 40)
        for air in (9, 21)
        for sky in ("clear", "partly cloudy")
    ]
    Path("t.csv").write_text("\n".join(["soil humidity,air temp,sky,y", *rows]), "utf-8")
    shell.train("t.csv", "y", "--max-depth", "none", "--test-size", "0")
    for words in ([reading], reading.split()):
        assert shell.run("predict", "t.joblib", *words).stdout.startswith("prediction: True\n")


def test_a_table_with_no_header_is_taken_in_the_models_order(shell, model):
    table = pd.read_csv(CLEAN)
    table.to_csv("t.csv", index=False, header=False)
    found = pd.read_csv(io.StringIO(shell.run("predict", "m.joblib", "t.csv").stdout))
    assert found["prediction"].tolist() == model.predict(table.drop(columns="regar")).tolist()
    shell.prove("m.joblib", "t.csv")
    table.assign(regar=1).to_csv("t.csv", index=False, header=False)
    assert "Add a row of column names" in shell.run("predict", "m.joblib", "t.csv", exit_code=2).stderr


def test_a_closing_row_of_means_gets_no_answer(shell, model):
    assert (
        len(shell.run("predict", "m.joblib", AS_LOGGED / "mean-row.csv").stdout.splitlines())
        == len(pd.read_csv(CLEAN)) + 1
    )
