"""The options of projects that commit 0d58e88 wrote. The archive holds their setup files, in both languages."""

import json
import shutil

import pytest

from tests.firmware.benches import LANGS
from tests.models import ROOT
from treeflash.device.project.manifest import MANIFEST, digest
from treeflash.device.project.options import SavedOptions, recall


@pytest.mark.parametrize("lang", LANGS)
def test_every_option_is_read_back(tmp_path, lang):
    shutil.unpack_archive(ROOT / "tests/data/format-1-options.zip", tmp_path)
    sensors = [
        *("presión ??=adc:36:1e-07:-50.5", "door=digital:17:pullup", "port=const:Vigo"),
        *("gap=const:nan", "level=const:-1e39", "mine=custom"),
    ]
    options = {"board": "v2", "lang": lang, "sensors": sensors, "alerts": ['a "b"', "幸存"], "interval": 0.25}
    assert recall(tmp_path / lang) == SavedOptions(options, ["bay"])


@pytest.mark.parametrize("by_flash", [True, False])
def test_what_flash_learnt_of_the_board_is_read_back(tmp_path, by_flash):
    shutil.unpack_archive(ROOT / "tests/data/format-1-options.zip", tmp_path)
    ini = tmp_path / "c/platformio.ini"
    ini.write_text(ini.read_text() + "board_upload.flash_size = 4MB\nupload_speed = 57600\n")
    if by_flash:
        (tmp_path / "c" / MANIFEST).write_text(json.dumps({ini.name: digest(ini.read_bytes())}))
    memory = recall(tmp_path / "c")
    assert (memory.has_small_flash, memory.options.get("upload_speed")) == (by_flash, 57600 if by_flash else None)
