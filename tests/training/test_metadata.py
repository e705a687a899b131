"""The report shows the exam that `train` kept with the model."""

import joblib
import pandas as pd
import pytest

from tests.models import TRIAGE_CSV
from tests.workflows.pages.conftest import no_compilers  # noqa: F401
from tests.workflows.pages.test_figures import embedded, words
from treeflash import convert, load
from treeflash.tables import read_table
from treeflash.workflows.report import make_report

pytestmark = pytest.mark.usefixtures("no_compilers")


def page(*table):
    return make_report(convert(load("t.joblib")), *table).html


@pytest.fixture
def found(shell):
    pd.read_csv(TRIAGE_CSV)[:600].to_csv("t.csv", index=False)
    return shell.train("t.csv", "nivel")[0]


def test_the_training_table_is_not_taken_for_an_exam(found):
    html = page(read_table("t.csv"), ["nivel"])
    for text in (words(html), words(page())):
        assert "on 150 rows of t.csv that were held out from training" in text
        assert text.count("95% interval") == 1
        assert f"Accuracy {found['test']['accuracy']:.1%} 95%" in text
    assert embedded(html)["depths"]["unseen"] == [trial["score"] for trial in found["search"]["trials"]]
    assert {each["positives"] + each["negatives"] for each in embedded(html)["errors"]["classes"]} == {150}


def test_another_table_is_marked_beside_the_exam(found):
    text = words(page(read_table(TRIAGE_CSV)[600:900], ["nivel"]))
    assert text.index("held out from training") < text.index("for the rows of triage.csv. If it learnt from these")


def test_a_model_with_no_test_says_so(shell, found):
    shell.train("t.csv", "nivel", "--test-size", "0", "--max-depth", "3")
    assert "the 600 rows of t.csv that it learnt from. They flatter it" in words(page())


def test_a_model_that_was_fitted_again_has_no_exam(found):
    table = pd.read_csv("t.csv")
    joblib.dump(load("t.joblib").fit(table.drop(columns="nivel"), table["nivel"]), "t.joblib")
    assert "held out" not in words(page())
