"""Imports run one way along the pipeline, and each stage keeps to what it may know."""

import ast
import re
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter

from tests.models import ROOT

SOURCE = ROOT / "codegen"
COMPILER = ["compiler.ir", "compiler.importers", "compiler.passes", "compiler.lowering", "compiler.emitters"]
STAGES = [
    *("support", "rules", *COMPILER, "compiler", "tables", "schema", "windows", "loading", "drawing", "conversion"),
    *("oracle", "toolchains", "device", "harness", "testing", "training", "workflows", "cli"),
]
MAY_KNOW_ESTIMATORS = {"rules", "windows", "loading", "compiler.importers", "oracle", "training", "workflows"}
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (SOURCE / "treeflash").rglob("*.py")
}


@cache
def imports(module):
    """The modules that one imports, at its top or inside a function."""
    names = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            inner = [f"{node.module}.{alias.name}" for alias in node.names]
            names |= {name if name in MODULES else node.module for name in inner}
    return names


def stage_of(module):
    """None for the package's own front, which offers the Python API."""
    return next((stage for stage in STAGES if f"{module}.".startswith(f"treeflash.{stage}.")), None)


def test_every_module_is_in_a_stage():
    assert {module for module in MODULES if stage_of(module) is None} == {"treeflash", "treeflash.__main__"}


def test_imports_run_one_way():
    backwards = [
        f"{module} imports {name}"
        for module in MODULES
        for name in imports(module) & MODULES.keys()
        if stage_of(module) not in (None, "cli")
        and STAGES.index(stage_of(name) or "cli") > STAGES.index(stage_of(module))
    ]
    assert not backwards


def test_no_import_runs_in_a_circle():
    TopologicalSorter({module: imports(module) & MODULES.keys() for module in MODULES}).prepare()


def test_only_some_stages_know_an_estimator_library():
    libraries = {"sklearn", "xgboost", "lightgbm"}
    knowing = {stage_of(module) for module in MODULES if libraries & {name.split(".")[0] for name in imports(module)}}
    assert knowing <= MAY_KNOW_ESTIMATORS


def test_expected_answers_owe_nothing_to_the_generator():
    used = {name for module in MODULES if module.startswith("treeflash.oracle.reference") for name in imports(module)}
    allowed = r"treeflash\.(oracle\.reference.*|support\.errors|compiler\.ir(\.floats)?)"
    assert not [name for name in used & MODULES.keys() if not re.fullmatch(allowed, name)]


def test_no_folder_is_a_heap():
    sizes = Counter(path.parent for path in MODULES.values() if path.name != "__init__.py")
    assert not [folder for folder, size in sizes.items() if size > 15]
