"""treeflash as users install it, away from this checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.models import ROOT
from tests.tools import need_program

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation"]


def copy_of_the_project(folder):
    for name in "codegen", "templates", "firmware":
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, folder)
    return folder


def wheel(folder):
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", folder / "dist", folder], check=True)
    return next((folder / "dist").iterdir())


def git_url(folder):
    git = [need_program("git", hint="apt install git"), "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in ["init"], ["add", "."], ["commit", "--message", "All"]:
        subprocess.run([*git, *command], cwd=folder, check=True, capture_output=True)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_runs_from_a_folder_with_spaces_and_accents(tmp_path, source):
    installed, home = tmp_path / "site", tmp_path / "José María 模型"
    subprocess.run(
        [*PIP, "install", *OFFLINE, "--target", installed, source(copy_of_the_project(tmp_path / "copy"))], check=True
    )
    home.mkdir()

    def python(*words):
        environment = os.environ | {"PYTHONPATH": str(installed), "PYTHONIOENCODING": "ascii"}
        done = subprocess.run([sys.executable, *words], cwd=home, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert python("-c", "import treeflash.templates as t; print(t.__file__)").startswith(str(installed))
    assert (installed / "treeflash" / "py.typed").exists()
    assert "ok    native" in python("-m", "treeflash", "demo", "-o", home / "mi demo")
    for module in (ROOT / "codegen").rglob("*.py"):
        assert (installed / module.relative_to(ROOT / "codegen")).exists()
    for folder in "templates", "firmware":
        shipped = {path.relative_to(installed / "treeflash") for path in (installed / "treeflash" / folder).rglob("*")}
        files = (
            path for path in (ROOT / folder).rglob("*") if path.is_file() and "cache" not in str(path.relative_to(ROOT))
        )
        assert not {path.relative_to(ROOT) for path in files} - shipped
