"""`verify --on firmware`."""

import re

import pytest
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, RandomForestClassifier

import treeflash
from tests.firmware import shapes
from tests.models import triage


def on_triage(estimator):
    rows, _, labels, _ = triage()
    return lambda: treeflash.convert(estimator.fit(rows, labels), "triage")


MODELS = {
    "forest": on_triage(RandomForestClassifier(8, max_depth=5, random_state=0)),
    "boosted": on_triage(GradientBoostingClassifier(n_estimators=4, random_state=0)),
    "histogram": on_triage(HistGradientBoostingClassifier(max_iter=3, max_depth=3, random_state=0)),
    "regressor": shapes.boosted_regressor,
    "labels": shapes.three_labels,
    "numbers": shapes.two_numbers,
    "detector": shapes.detector,
    "categories": shapes.ship,
    "wide": shapes.wide,
}


@pytest.mark.parametrize("name", MODELS)
def test_the_c_firmware_agrees(name):
    result = treeflash.verify(MODELS[name](), on="firmware", cflags="-O0")
    assert result.ok, result.summary()
    assert result.targets["firmware"].where.endswith("over the serial protocol")


@pytest.mark.parametrize("name", MODELS)
def test_the_micropython_firmware_agrees(name, desk, load_firmware):
    model = MODELS[name]()
    load_firmware(desk, "micropython", model)
    result = treeflash.verify(model, on="board", port=desk.port, max_rows=300)
    assert result.ok, result.summary()


@pytest.mark.parametrize(
    ("replacement", "sign"), [("return 0;", r"\d+ mismatches.*self-test failed"), ("__builtin_trap();", "crashed")]
)
def test_edited_code_fails(tmp_path, replacement, sign):
    source = shapes.room().write(tmp_path)[1].with_suffix(".c")
    before, start, after = source.read_text("utf-8").partition("room_predict(const")
    source.write_text(before + start + after.replace("{", "{" + replacement, 1), "utf-8")
    result = treeflash.verify(shapes.room(), on="firmware", source=tmp_path, cflags="-O0")
    assert not result.ok
    assert re.search(sign, result.summary(), re.DOTALL)
