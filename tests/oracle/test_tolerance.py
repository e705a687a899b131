import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor

from tests.harness.edits import redefine
from treeflash import convert, verify
from treeflash.compiler.ir import Link, Sum
from treeflash.oracle.tolerance import allowed_values, float32_bounds
from treeflash.support.output import MARK

TREE = convert(DecisionTreeRegressor().fit([[0], [1]], [-1024, 512])).ir


def allowed_error(expected, **rule):
    model = replace(TREE, trees=TREE.trees * 2, rule=Sum((0.0,), **rule))
    low, high = allowed_values(model, np.array(expected, float)[:, None])
    return ((high - low) / 2).ravel()


def test_the_bound_follows_each_row_down_to_what_cancellation_leaves():
    floor = 2048 * 2.0**-40
    np.testing.assert_allclose(allowed_error([-1000, 0.1, 0]), [1e-2 + floor, 1e-6 + floor, floor], rtol=1e-6)
    np.testing.assert_allclose(allowed_error([0], divisor=2), [floor / 2])


@pytest.mark.parametrize("link", [Link.EXP, Link.SIGMOID])
def test_behind_an_exponential_it_is_relative_however_small_the_answer(link):
    np.testing.assert_allclose(allowed_error([0.5, 1e-20], link=link), [5e-6, 1e-25], rtol=1e-3)


def test_float32_bounds_are_inside_and_keep_invalid_and_infinite_answers():
    model, expected = replace(TREE, trees=TREE.trees * 2), np.array([[0.1], [np.nan], [np.inf], [1e39]])
    (low, high), (lowest, highest) = float32_bounds(model, expected), allowed_values(model, expected)
    assert lowest[0] <= low[0] < 0.1 < high[0] <= highest[0]
    assert np.isnan([low[1], high[1]]).all()
    assert low[2] == high[2] == high[3] == np.inf


@pytest.fixture(scope="module")
def poisson():
    """Its answers run from 0.02 to 8,900."""
    rows = np.linspace(-4, 9.1, 400).round(3)[:, None]
    fitted = HistGradientBoostingRegressor(loss="poisson", max_iter=30, learning_rate=0.6, max_leaf_nodes=8)
    return convert(fitted.set_params(min_samples_leaf=3).fit(rows, np.exp(rows[:, 0])), "counts")


def verify_edited(model, folder, banner, answer):
    for path in model.write(folder):
        path.write_text(re.sub(rf"{MARK}( \(format \d+\))?", MARK + banner, path.read_text("utf-8")), "utf-8")
    redefine(folder / "counts.c", "counts_predict", f"float counts_predict(const float *x) {{ return {answer}; }}")
    return verify(model, source=folder, cflags="-O0")


def test_rounding_a_poisson_models_answers_to_two_decimals_is_caught(poisson, tmp_path):
    rounded = "(float)((long)(original(x) * 100.0 + 0.5) / 100.0)"
    assert verify_edited(poisson, tmp_path / "same", " (format 2)", "original(x)").ok
    assert verify_edited(poisson, tmp_path / "rounded", " (format 2)", rounded).mismatches


def test_no_comment_in_the_code_loosens_the_tolerance(poisson, tmp_path):
    current, older = (
        verify_edited(poisson, tmp_path / str(at), banner, "original(x) + 0.05f")
        for at, banner in enumerate([" (format 2)", ""])
    )
    assert older.mismatches == current.mismatches > 0
    assert "regenerate it" in older.summary()
