"""The root platformio.ini, and the workflow that builds it with the real toolchains."""

import re
import shutil

import treeflash
from tests.firmware.benches import run
from tests.firmware.example import example_files, example_model
from tests.models import ROOT
from tests.offline_platformio import offline_platformio, pio
from treeflash.device.hardware.boards import BOARDS

REFRESH = "Run `python -m tests.firmware.example`."


def test_the_committed_files_are_right_and_fresh():
    result = treeflash.verify(example_model(), source=ROOT / "firmware" / "generated", max_rows=500)
    assert result.ok, result.summary()
    files = example_files()
    assert {name: (ROOT / name).read_text("utf-8") for name in files} == files, REFRESH


def test_real_platformio_builds_native_from_a_clone(tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(ROOT / "firmware", clone / "firmware")
    shutil.copy(ROOT / "platformio.ini", clone)
    variables = offline_platformio(tmp_path / "pio")
    assert "free from linting errors" in pio(variables, "project", "config", "--lint", "-d", clone).stdout
    pio(variables, "run", "-d", clone, "-e", "native")
    output = run(clone / ".pio/build/native/program", input=b"20, 25, 0.1").decode()
    assert re.search(r"self-test OK (\d+)/\1\n.*\ntyped: malignant", output)


def test_the_workflow_builds_every_board():
    workflow = (ROOT / ".github/workflows/firmware.yml").read_text("utf-8")
    assert re.findall(r"^ {10}- ([\w-]+)$", workflow, re.MULTILINE) == ["native", *(board.name for board in BOARDS)]
