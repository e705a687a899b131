"""The README and the docs. A page's sh, python and c blocks run in order, in one folder."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import joblib
import pytest

from tests.checks import WARNINGS, gcc
from tests.models import ROOT, triage_tree
from tests.tools import need_chip, need_micropython, need_program
from treeflash.cli import treeflash
from treeflash.toolchains import CHIPS

PAGES = [*sorted((ROOT / "docs").glob("*.md")), *(ROOT / at / "README.md" for at in ("", "examples", "benchmarks"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def need_tools(code):
    if "micropython" in code:
        need_micropython()
    if re.search("measure|esp32|rv32imc|cortex|avr", code):
        for chip in CHIPS:
            need_chip(chip)
    if "cmake" in code:
        need_program("cmake", hint="apt install cmake")


def is_excerpt(code, folder):
    """Whether these lines stand together in a file that the page's commands wrote, or in an example."""
    wanted = "\n".join(map(str.strip, code.splitlines()))
    files = (path for path in folder.rglob("*") if path.suffix in (".c", ".h", ".py", ".ini", ".yml", ".txt"))
    return any(wanted in "\n".join(map(str.strip, path.read_text("utf-8").splitlines())) for path in files)


@each_page
def test_its_blocks_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    joblib.dump(triage_tree(), tmp_path / "triage.joblib")
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    script = []
    for language, code in blocks(page):
        assert language in ("sh", "python", "c", "ini", "cmake", "yaml", "text", "console"), code
        if language == "sh":
            need_tools(code)
            script.append(code)
        elif language == "python":
            need_tools(code)
            script.append(f"python - <<'END OF BLOCK'\n{code}END OF BLOCK\n")
    done = subprocess.run(
        [need_program("bash", hint="install bash"), "-ec", "".join(script)],
        cwd=tmp_path,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for language, code in blocks(page):
        if language == "c" and "#include" in code:
            (tmp_path / "block.c").write_text(code, "utf-8")
            includes = {f"-I{header.parent}" for header in tmp_path.rglob("*.h")}
            subprocess.run([gcc(), *WARNINGS, *includes, "-fsyntax-only", tmp_path / "block.c"], check=True)
        elif language in ("c", "ini", "cmake", "yaml"):
            assert is_excerpt(code, tmp_path), code


@each_page
def test_commands_that_are_not_run_have_real_options(page):
    lines = (line for language, code in blocks(page) if language == "console" for line in code.splitlines())
    for name, rest in re.findall(r"^\$ treeflash (\w+)(.*)", "\n".join(lines), re.MULTILINE):
        options = {flag for option in treeflash.get_command(None, name).params for flag in option.opts}
        assert set(re.findall(r"(?<= )--?[a-z-]+", rest)) <= options


@each_page
def test_its_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], (target, anchor)


def test_every_option_is_in_the_docs():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    for name in treeflash.list_commands(None):
        options = [option for option in treeflash.get_command(None, name).params if isinstance(option, click.Option)]
        assert not [option.opts for option in options if not any(flag in text for flag in option.opts)], name
