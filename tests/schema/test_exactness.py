"""On new rows from the source of its table, the code answers as `predict` does, or treeflash asks for the table."""

import json
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn import ensemble, preprocessing
from sklearn.pipeline import make_pipeline

from tests.compiler.importers.test_precision import FAMILIES, SCALERS, differs
from tests.schema import sources
from treeflash import TreeflashError, cli, convert, verify

pytestmark = pytest.mark.filterwarnings("ignore")

NEVER_ASKED = ["decimals", "continuous", "float32_decimals", "float32_volts", "float32_counts"]
COMPUTED = ["volts", "other_grids", "fahrenheit", "spreadsheet", "coarse_decimals"]


def answers_for(table):
    return np.sin(9 * table.rank(pct=True).to_numpy()).sum(axis=1)


def steps(scaler):
    return [getattr(preprocessing, scaler)()] if scaler else []


def fitted(source, predictor, scaler="StandardScaler", seed=0):
    """The estimator, its table, and new rows."""
    random = np.random.default_rng(seed)
    table, new = source(random, 600), source(random, 1000)
    return make_pipeline(*steps(scaler), predictor).fit(table, answers_for(table)), table, new


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("source", NEVER_ASKED + COMPUTED)
def test_every_family_behind_every_scaler(source, family):
    for seed, scaler in enumerate([None, *SCALERS]):
        estimator, table, new = fitted(getattr(sources, source), FAMILIES[family](), scaler, seed)
        assert not differs(estimator, convert(estimator, data=table).ir, new).any(), scaler
        try:
            assert not differs(estimator, convert(estimator).ir, new).any(), scaler
        except TreeflashError as question:
            assert source in COMPUTED and "--data TABLE" in str(question), scaler


@pytest.mark.parametrize("family", FAMILIES)
def test_float32_values_in_a_float64_table(family):
    for seed, scaler in enumerate([None, *SCALERS]):
        estimator, table, new = fitted(sources.widened, FAMILIES[family](), scaler, seed)
        assert not differs(estimator, convert(estimator, data=table).ir, new).any(), scaler


@pytest.mark.parametrize("family", FAMILIES)
def test_window_statistics(family):
    for seed, scaler in enumerate([None, *SCALERS]):
        random, step = np.random.default_rng(seed), sources.windows()
        recording = sources.recording(random, 600)
        windows, new = step.cut(recording), step.cut(sources.recording(random, 1000))
        estimator = make_pipeline(step, *steps(scaler), FAMILIES[family]())
        estimator.fit(windows, answers_for(step.fit_transform(windows)))
        for data in recording, None:
            assert not differs(estimator[1:], convert(estimator, data=data).ir, step.transform(new)).any(), scaler


@pytest.mark.parametrize("source", NEVER_ASKED + COMPUTED)
def test_the_compiled_code_on_new_rows(source):
    estimator, table, new = fitted(getattr(sources, source), FAMILIES["forest"]())
    result = verify(convert(estimator, data=table), new, max_rows=500)
    assert result.ok and result.data_rows == 1000, result.summary()


@pytest.fixture(scope="module")
def adc_forest():
    return fitted(sources.volts, ensemble.RandomForestRegressor(20, random_state=0))


def test_every_value_of_the_grid_though_the_table_lacks_it(adc_forest):
    estimator, table, _ = adc_forest
    random = np.random.default_rng(1)
    everything = pd.DataFrame({name: random.permutation(np.arange(8192) % 1024) * 5 / 1023 for name in table})
    assert not everything.a.isin(table.a).all()
    assert not differs(estimator, convert(estimator, data=table).ir, everything).any()
    assert differs(estimator, convert(estimator, accept_rounding=True).ir, everything).any()


def test_the_generated_rows_alone_catch_code_that_ignores_the_grid(tmp_path):
    estimator, table, _ = fitted(sources.volts, FAMILIES["forest"]())
    exact, rough = convert(estimator, data=table), convert(estimator, accept_rounding=True)
    assert verify(exact).ok
    assert verify(replace(exact, ir=replace(exact.ir, trees=rough.ir.trees))).mismatches


def test_the_commands_ask_for_the_table_and_take_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    estimator, table, new = fitted(sources.volts, FAMILIES["forest"]())
    joblib.dump(estimator, "m.joblib")
    table.to_csv("t.csv", index=False)

    def run(*words):
        return CliRunner().invoke(cli.treeflash, [words[0], "m.joblib", *words[1:]])

    for words in ["generate", "-o", "out"], ["verify"], ["report"], ["firmware", "--board", "v3"]:
        asked = run(*words)
        assert asked.exit_code == 2 and "'a'" in asked.stderr and "--data TABLE" in asked.stderr
        assert run(*words, "--data", "t.csv").exit_code == 0
    assert "the same --data" in run("verify", "--data", "t.csv", "--max-rows", "9").stdout
    assert convert(estimator, data="t.csv").ir.id in (tmp_path / "out" / "m.h").read_text()
    typed = json.loads(run("predict", ",".join(map(repr, new.iloc[0])), "--json").stdout)
    assert typed["predictions"][0]["prediction"] == estimator.predict(new[:1])[0]


def test_a_shallow_tree_shows_its_grid_through_its_scaler():
    estimator, _, _ = fitted(sources.volts, FAMILIES["tree"]().set_params(max_depth=1))
    with pytest.raises(TreeflashError, match="--data"):
        convert(estimator)


def test_a_grid_with_imputed_values():
    def with_means(random, n):
        table = sources.volts(random, n).mask(random.random((n, 3)) < 0.05)
        return table.fillna(table.mean())

    estimator, table, _ = fitted(with_means, FAMILIES["histogram"](), None)
    new = pd.concat([table, sources.volts(np.random.default_rng(1), 3000)])
    assert not differs(estimator, convert(estimator, data=table).ir, new).any()


FORMULAS = {
    "TMP36": lambda counts: (counts * 3.3 / 1023 - 0.5) * 100,
    "ACS712": lambda counts: (counts * (5 / 1023) - 2.5) / 0.185,
    "MPU6050": lambda counts: counts / 340 + 36.53,
    "from °F": lambda counts: (counts / 10 - 32) * 5 / 9,
    "radians": np.radians,
    "percent": lambda counts: 100 - counts * 100 / 1023,
}


def through(formula):
    return lambda random, n: pd.DataFrame(formula(random.integers(0, 1024, (n, 2))), columns=["a", "b"])


@pytest.mark.parametrize("formula", FORMULAS)
def test_the_formulas_of_common_sensors(formula):
    estimator, table, new = fitted(through(FORMULAS[formula]), FAMILIES["lightgbm"](), None)
    assert not differs(estimator, convert(estimator, data=table).ir, new).any()


def test_a_formula_that_is_not_found_is_enough_only_where_the_last_bit_does_not_decide():
    odd = through(lambda counts: (counts - np.e) / np.sqrt(7))
    estimator, table, new = fitted(odd, FAMILIES["forest"]())
    assert not differs(estimator, convert(estimator, data=table).ir, new).any()
    estimator, table, new = fitted(odd, FAMILIES["lightgbm"](), None)
    with pytest.raises(TreeflashError, match=r"No formula.*--accept-rounding"):
        convert(estimator, data=table)


def test_values_of_the_table_that_share_a_float32_across_a_threshold():
    def difference(random, n):
        return pd.DataFrame({"a": random.integers(100, 700, n) / 10 - random.integers(100, 200, n) / 10})

    estimator, table, _ = fitted(difference, FAMILIES["histogram"]().set_params(max_iter=15), None)
    assert differs(estimator, convert(estimator, accept_rounding=True).ir, table).any()
    with pytest.raises(TreeflashError, match="'a'"):
        convert(estimator, data=table)


@pytest.mark.parametrize(("family", "places"), [("forest", 4), ("forest", 6), ("histogram", 6), ("histogram", 10)])
def test_a_rounded_copy_of_the_table_does_not_settle_it(family, places):
    scaler = "StandardScaler" if family == "forest" else None
    estimator, table, _ = fitted(sources.volts, FAMILIES[family](), scaler)
    with pytest.raises(TreeflashError, match="with all its digits"):
        convert(estimator, data=table.round(places))
    estimator, table, new = fitted(lambda *given: sources.volts(*given).round(places), FAMILIES[family](), scaler)
    assert not differs(estimator, convert(estimator, data=table).ir, new).any()


def test_sixteenths_and_interpolated_decimals_get_no_question():
    def interpolated(random, n):
        return sources.decimals(random, n).mask(random.random((n, 3)) < 0.1).interpolate(limit_direction="both")

    estimator, _, new = fitted(through(lambda counts: counts / 16), FAMILIES["forest"]())
    assert not differs(estimator, convert(estimator).ir, new).any()
    estimator, table, _ = fitted(interpolated, FAMILIES["lightgbm"](), None)
    assert not differs(estimator, convert(estimator, data=table).ir, table).any()


@pytest.mark.parametrize("scaler", [None, *SCALERS])
def test_float32_is_not_believed_against_the_model(scaler):
    estimator, _, _ = fitted(sources.volts, FAMILIES["forest" if scaler else "histogram"](), scaler)
    with pytest.raises(TreeflashError, match="Leave out --float32"):
        convert(estimator, float32=True)


def test_float32_values_that_scikit_learn_widens():
    estimator, table, new = fitted(lambda *given: sources.volts(*given).astype("Float32"), FAMILIES["forest"]())
    assert not differs(estimator, convert(estimator, data=table).ir, new).any()
    estimator, _, new = fitted(
        lambda *given: sources.decimals(*given).astype({"a": "f4", "b": "f4", "c": int}), FAMILIES["forest"]()
    )
    assert not differs(estimator, convert(estimator, float32=True).ir, new).any()


def test_the_user_can_say_that_the_readings_are_float32():
    random = np.random.default_rng(0)
    table, new = (sources.float32_decimals(random, n).round(1) for n in (600, 5000))
    estimator = make_pipeline(preprocessing.FunctionTransformer(np.cbrt), FAMILIES["isolation"]()).fit(table)
    model = convert(estimator, float32=True)
    assert all(feature.float32 for feature in model.ir.features)
    assert not differs(estimator, model.ir, new).any()
    assert verify(model, new.astype(str).astype(float), max_rows=100).ok
