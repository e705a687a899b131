"""The examples of examples/README.md, from the table to verified C."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from tests.models import ROOT, TRIAGE_CSV
from treeflash import convert

WISCONSIN = ROOT / "examples" / "data" / "wisconsin.csv"
IRIS = ROOT / "examples" / "data" / "iris.csv"
AS_SAVED = ROOT / "tests" / "data" / "as-saved"


def test_triage_with_the_defaults(shell):
    found, model = shell.train(TRIAGE_CSV, "nivel")
    assert (found["depth"], found["test"]["accuracy"]) == (10, 0.827)
    assert (found["test"]["confusion"][0][0], sum(found["test"]["confusion"][0])) == (22, 40)
    assert type(model) is DecisionTreeClassifier
    shell.prove("triage.joblib", TRIAGE_CSV)


def test_details_are_printed_only_on_request(shell):
    words = ["train", IRIS, "--target", "species", "--model", "forest", "--trees", "3"]
    short, long = shell.run(*words).stdout, shell.run(*words, "--details").stdout
    for detail in ["Kappa", "McNemar", "specificity", "NPV", "cross-validation", " then "]:
        assert (detail in short, detail in long) == (False, True)


def test_triage_unlimited(shell):
    found, _ = shell.train(TRIAGE_CSV, "nivel", "--max-depth", "none")
    assert (found["depth"], found["leaves"], found["test"]["accuracy"]) == (25, 545, 0.730)
    shell.prove("triage.joblib", TRIAGE_CSV)


def test_triage_at_depth_three(shell):
    text = shell.run("train", TRIAGE_CSV, "--target", "nivel", "--max-depth", "3").stdout
    assert re.search(r"Test accuracy +0\.641", text)
    assert re.search("if (.*) then", text)[1] == "dolor_toracico <= 0.5"
    for wanted in ["Classification", "Train accuracy", "true \\ predicted", "sensitivity", "95%", "Baseline"]:
        assert wanted in text
    shell.prove("triage.joblib", TRIAGE_CSV)


@pytest.mark.parametrize("depth", ["auto", "4"])
def test_wisconsin_cautious(shell, depth):
    options = ["--test-size", "171", "--cautious", "malignant=0.2", "--max-depth", depth]
    found, model = shell.train(WISCONSIN, "diagnosis", *options)
    assert (found["train"]["rows"], found["test"]["rows"], len(found["features"])) == (398, 171, 3)

    table = pd.read_csv(WISCONSIN)
    truth = table.pop("diagnosis")
    rows, exam, labels, answers = train_test_split(table, truth, test_size=171, stratify=truth, random_state=42)
    leaves = (labels == "malignant").groupby(model.estimator_.apply(rows))
    at_least_a_fifth = 5 * leaves.transform("sum") >= leaves.transform("size")
    assert np.array_equal(model.predict(rows) == "malignant", at_least_a_fifth)

    text = shell.run("train", WISCONSIN, "--target", "diagnosis", *options).stdout
    assert re.search("false negatives +false positives", text)
    for mode, estimator in [("plain", model.estimator_), (r"cautious \(saved\)", model)]:
        said, is_so = estimator.predict(exam) == "malignant", answers == "malignant"
        assert re.search(rf"{mode} +{sum(is_so & ~said)} +{sum(said & ~is_so)} ", text)
    shell.prove("wisconsin.joblib", WISCONSIN)


def test_iris_by_its_petals(shell):
    options = ["--features", "petal length,petal width", "--test-size", "0", "--criterion", "entropy"]
    found, _ = shell.train(IRIS, "species", *options, "--max-depth", "2")
    assert (found["train"]["rows"], found["test"]) == (150, None)
    first, _, second, *_ = found["rules"].splitlines()
    assert "then setosa (100% of 50" in first
    assert "if petal width <= 1.75 then versicolor" in second
    shell.prove("iris.joblib", IRIS)


def test_every_way_of_saving_a_table_gives_the_same_model(shell):
    ids = {path.name: convert(shell.train(path, "ESTADO")[1]).ir.id for path in AS_SAVED.iterdir()}
    assert len(ids) == 7
    assert set(ids.values()) == {ids["clean.csv"]}
    shell.prove("clean.joblib", AS_SAVED / "spanish-excel.csv")
