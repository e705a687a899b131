import ast
import subprocess
import sys

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import treeflash
from tests import zoo
from tests.checks import LAYOUTS, python_module
from tests.models import triage, triage_tree, wisconsin_tree
from tests.tools import need_micropython
from treeflash.compiler.lowering.layout import MemoryBudget


def forest(depth=5):
    rows, _, labels, _ = triage()
    return RandomForestClassifier(5, max_depth=depth, random_state=0).fit(rows, labels)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("fit", [triage_tree, forest])
def test_cpython_gives_the_answers_from_float64_rows(fit, layout):
    estimator, rows = fit(), triage()[1][:300]
    module = python_module(treeflash.convert(estimator), layout)
    assert [module["predict"](row) for row in rows.to_numpy().tolist()] == estimator.predict(rows).tolist()
    shares = [module["predict_proba"](row) for row in rows.to_numpy()]
    np.testing.assert_allclose(shares, estimator.predict_proba(rows), atol=1e-5, rtol=0)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_row_of_the_wrong_length_is_an_error(layout):
    with pytest.raises(ValueError, match="one reading for each"):
        python_module(treeflash.convert(wisconsin_tree()), layout)["predict"]([1, 2])


def test_the_table_is_walked_by_machine_code_where_there_is_viper(tmp_path):
    treeflash.convert(forest()).write(tmp_path, "micropython", "table")
    script = "import model; print(model._walk, model._read)"
    shown = subprocess.run([need_micropython(), "-c", script], cwd=tmp_path, capture_output=True, text=True).stdout
    # Only a function in bytecode has a name to print.
    assert shown.startswith("<function> <function _read")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_mpy_cross_takes_it_for_any_chip(tmp_path, layout):
    (path,) = treeflash.convert(triage_tree(None)).write(tmp_path, "micropython", layout)
    subprocess.run([sys.executable, "-m", "mpy_cross", path], check=True)
    assert path.with_suffix(".mpy").stat().st_size > 1000


@pytest.mark.parametrize("chip", ["xtensawin", "rv32imc", "armv6m"])
def test_the_viper_code_compiles_for_real_chips(tmp_path, chip):
    models = map(treeflash.convert, [forest(), forest(depth=None), zoo.case("histogram-categories").estimator])
    source = "".join(model.generate("micropython", "table").files["model.py"] for model in models)
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    functions = [call.args[0].value for call in calls if getattr(call.func, "id", "") == "_compile"]
    assert len(functions) == 3
    for function in functions:
        (tmp_path / "fast.py").write_text(f"@micropython.viper{function}")
        subprocess.run([sys.executable, "-m", "mpy_cross", f"-march={chip}", tmp_path / "fast.py"], check=True)


def test_auto_takes_the_table_before_the_heap_runs_out():
    assert treeflash.convert(triage_tree()).generate("micropython").layout == "branches"
    full = treeflash.convert(triage_tree(None))
    assert full.generate("micropython").layout == "table"
    assert full.generate("micropython", memory=MemoryBudget(heap=2_000_000)).layout == "branches"


def test_a_module_too_large_for_an_esp32_says_so():
    rows, _, labels, _ = triage()
    model = treeflash.convert(RandomForestClassifier(60, random_state=0).fit(rows, labels))
    assert "--lang c, or a smaller model" in model.generate("micropython").warning
    assert not treeflash.convert(forest()).generate("micropython").warning
    assert "--layout table" in treeflash.convert(forest(None)).generate("micropython", "branches").warning


@pytest.mark.parametrize("threshold", [0.0, 0.1, -0.1, 1.5, 16.15, -3e38, 1e-45, 3e38])
def test_a_float64_beside_a_threshold_goes_as_its_float32_does(threshold):
    tree = DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    tree.tree_.threshold[0] = on = np.float32(threshold)
    halfway = (float(on) + float(np.nextafter(on, np.float32(np.inf)))) / 2
    rows = [[np.nextafter(halfway, -np.inf)], [halfway], [np.nextafter(halfway, np.inf)]]
    predict = python_module(treeflash.convert(tree), "branches")["predict"]
    assert [predict([float(row[0])]) for row in rows] == tree.predict(rows).tolist()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_bytes_are_one_reading_each(tmp_path, layout):
    pixels = np.random.default_rng(0).integers(256, size=(20, 8))
    tree = DecisionTreeClassifier(random_state=0).fit(pixels, np.arange(20) % 3)
    treeflash.convert(tree).write(tmp_path, "micropython", layout)
    script = f"import model; print([model.predict(k(row)) for k in (bytes, bytearray) for row in {pixels.tolist()}])"
    shown = subprocess.run([need_micropython(), "-c", script], cwd=tmp_path, capture_output=True, text=True).stdout
    assert shown.strip() == str(tree.predict(pixels).tolist() * 2)
