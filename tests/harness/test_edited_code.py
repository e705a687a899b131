"""The harness is shown to fail: real generated code, really edited, and no user data."""

import re

import numpy as np
import pytest

from tests.harness.edits import node_asking, redefine, write_with_node_changed
from tests.tools import need_micropython
from treeflash import verify
from treeflash.compiler.ir.floats import from_key, to_key
from treeflash.harness.targets import driver

both_languages = pytest.mark.parametrize("lang", ["c", "micropython"])


def check(model, folder, lang):
    if lang == "micropython":
        need_micropython()
    return verify(model, source=folder, on="native" if lang == "c" else lang, cflags="-O0")


def with_definition(model, folder, lang, definition):
    """In both languages, `original` is the function that the definition replaces."""
    source = next(path for path in model.write(folder, lang) if path.suffix != ".h")
    function = re.search(r"(\w+)\(", definition)[1]
    if lang == "c":
        redefine(source, function, definition)
    else:
        source.write_text(f"{source.read_text('utf-8')}\noriginal = {function}\n{definition}\n", "utf-8")
    return check(model, folder, lang)


@both_languages
@pytest.mark.parametrize("step", [-1, 1])
def test_a_threshold_moved_by_one_step(triage_model, tmp_path, step, lang):
    moved = np.float32(from_key(to_key(44.5) + step).item())
    write_with_node_changed(triage_model, tmp_path, "threshold", node_asking(triage_model, "edad", 44.5), moved, lang)
    result = check(triage_model, tmp_path, lang)
    assert result.mismatches > 0
    assert {np.float32(mismatch.readings["edad"]) for mismatch in result.details} == {max(moved, np.float32(44.5))}


@both_languages
@pytest.mark.parametrize("field", ["missing_left", "value"])
def test_a_missing_reading_sent_the_other_way_or_a_leaf_changed(triage_model, tmp_path, field, lang):
    (tree,) = triage_model.ir.trees
    node = np.flatnonzero(tree.is_leaf)[-1] if field == "value" else 0
    value = np.roll(tree.value[node], 1) if field == "value" else not tree.missing_left[node]
    write_with_node_changed(triage_model, tmp_path, field, node, value, lang)
    result = check(triage_model, tmp_path, lang)
    assert result.mismatches > 0
    assert not any(target.problems for target in result.targets.values())


@pytest.mark.parametrize(
    ("lang", "definition"),
    [
        ("c", "int32_t small_predict(const float *x) { return original(x) ? 77 : 0; }"),
        ("c", "void small_predict_proba(const float *x, float *out) {}"),
        ("micropython", "def predict(x):\n    return original(x) == 'benign'"),
    ],
)
def test_an_answer_that_is_none_gives_a_mismatch(small, tmp_path, lang, definition):
    assert with_definition(small, tmp_path, lang, definition).mismatches > 0


def test_true_is_not_the_class_1(triage_model, tmp_path):
    definition = "def predict(x):\n    return original(x) == 1 or original(x)"
    assert with_definition(triage_model, tmp_path, "micropython", definition).mismatches > 0


@pytest.mark.parametrize(
    ("suffix", "pattern", "replacement", "problem"),
    [
        ("h", r"(SMALL_FEATURE_MEAN_RADIUS[ =]+)0", r"\g<1>1", "SMALL_FEATURE_MEAN_RADIUS is 1 in the code"),
        ("c", r'"benign"', '"bening"', "small_class_name(0) is 'bening' in the code, and should be 'benign'"),
        ("py", r'"mean radius"', '"radius"', "FEATURES is ['radius'"),
    ],
)
def test_a_wrong_constant_is_never_a_pass(small, tmp_path, suffix, pattern, replacement, problem):
    lang, path = "micropython" if suffix == "py" else "c", tmp_path / f"small.{suffix}"
    small.write(tmp_path, lang)
    path.write_text(re.sub(pattern, replacement, path.read_text("utf-8")), "utf-8")
    result = check(small, tmp_path, lang)
    assert not result.ok
    assert problem in result.summary()


@pytest.mark.parametrize(
    ("lang", "definition", "problem"),
    [
        ("c", "int32_t small_predict(const float *x) { void abort(void); abort(); }", "crashed"),
        ("c", "int32_t small_predict(const float *x) { void exit(int); exit(0); }", "gave 0 answers"),
        ("micropython", "def predict(x):\n    1 / 0", "crashed: ZeroDivisionError"),
        ("micropython", "def predict(x):\n    raise SystemExit", "gave 0 answers"),
        ("micropython", "def predict(", "crashed: SyntaxError"),
    ],
)
def test_a_crash_is_never_a_pass(small, tmp_path, lang, definition, problem):
    result = with_definition(small, tmp_path, lang, definition)
    assert not result.ok
    assert problem in result.summary()


def test_a_hang_is_never_a_pass(small, tmp_path, monkeypatch):
    monkeypatch.setattr(driver, "PATIENCE", 0.3)
    result = with_definition(small, tmp_path, "c", "int32_t small_predict(const float *x) { for (;;) {} }")
    assert not result.ok
    assert "hung" in result.summary()
