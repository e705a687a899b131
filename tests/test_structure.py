"""Imports run one way along the pipeline, and each stage keeps to what it may know."""

import ast
import tomllib

from tests.models import ROOT

PACKAGE = ROOT / "codegen" / "treeflash"
STAGES = [
    *("errors", "progress", "names", "output", "rendering", "ir", "tables", "loading", "importers", "reference"),
    *("passes", "emitters", "drawing", "converted", "probes", "chips", "device", "harness", "testing", "bundling"),
    *("measuring", "flashing", "demo", "training", "report", "cli", "__init__", "__main__"),
]
MAY_KNOW_ESTIMATORS = {"loading", "importers", "reference", "demo", "training", "report"}


def imports():
    """Each module's stage and path, with a dotted name that it imports."""
    for path in PACKAGE.rglob("*.py"):
        stage = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((stage, path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                yield from ((stage, path, f"{node.module}.{alias.name}") for alias in node.names)


def stage_of(name):
    part = [*name.split("."), "__init__"][1]
    return part if part in STAGES else "__init__"


def test_every_stage_is_listed():
    assert {stage for stage, _, _ in imports()} <= set(STAGES)


def test_imports_run_one_way():
    backwards = [
        f"{path} imports {name}"
        for stage, path, name in imports()
        if name.split(".")[0] == "treeflash" and stage != "cli" and STAGES.index(stage_of(name)) > STAGES.index(stage)
    ]
    assert not backwards


def test_only_some_stages_know_an_estimator_library():
    knowing = {stage for stage, _, name in imports() if name.split(".")[0] in ("sklearn", "xgboost", "lightgbm")}
    assert knowing <= MAY_KNOW_ESTIMATORS


def test_expected_answers_owe_nothing_to_the_generator():
    used = {name for stage, _, name in imports() if stage == "reference"}
    assert not [name for name in used if name.startswith(("treeflash.ir.evaluate", "treeflash.passes"))]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(PACKAGE.parent).parts) for path in PACKAGE.rglob("*.py")}
    assert set(listed) == found | {"treeflash.firmware", "treeflash.templates"}
