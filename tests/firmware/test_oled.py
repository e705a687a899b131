"""The MicroPython firmware's own display driver and font."""

import numpy as np
import pytest

from tests.firmware import shapes
from tests.firmware.benches import run
from tests.models import ROOT
from tests.tools import need_micropython
from treeflash.device.display_names import ACCENTED

LETTERS = "".join(map(chr, range(32, 127))) + ACCENTED

_DRAW_EACH = f"""
import sys
sys.path.insert(0, "")
from treeflash_oled import Oled

class Bus:
    def writeto(self, address, data): pass
    def writevto(self, address, parts): self.frame = bytes(parts[1])

bus = Bus()
oled = Oled(bus, 60, 64, 32)
for large in False, True:
    for letter in {LETTERS!r}:
        oled.draw(["", letter], large)
        print(bus.frame.hex())
"""


def pixels(frame, width):
    pages = np.frombuffer(frame, np.uint8).reshape(-1, 1, width)
    return np.unpackbits(pages, axis=1, bitorder="little").reshape(-1, width)


def test_each_letter_has_a_shape_of_its_own_within_its_cell():
    frames = run(need_micropython(), "-c", _DRAW_EACH, cwd=ROOT / "firmware" / "micropython").split()
    assert len(set(frames)) == 2 * len(LETTERS) - 1  # the two spaces are alike
    images = np.array([pixels(bytes.fromhex(frame.decode()), 64) for frame in frames])
    small, large = np.split(images, 2)
    assert small.sum() == small[:, 10:20, :5].sum()
    assert large.sum() == large[:, 10:30, :9].sum()
    assert ["".join(".#"[bit] for bit in row) for row in small[LETTERS.index("ñ"), 11:19, :5]] == [
        *(".##.#", "#..#.", ".....", "####.", "#...#", "#...#", "#...#", "#...#")
    ]


@pytest.mark.parametrize(("board", "rows", "window"), [("v3", "3f", "21007f220007"), ("stick", "1f", "21205f220003")])
def test_sets_the_panel_up_and_sends_whole_frames(benches, board, rows, window):
    log = benches("micropython", shapes.room(), board).run("wait 10")
    writes = [event[2] for event in log.events if event[1] == "i2c-write"]
    commands = "".join(data[2:] for data in writes if data.startswith("80"))
    assert commands.startswith("ae2000")
    assert f"a8{rows}da12" in commands
    assert commands.endswith(f"8d14{window}af{window}")
    blank, first = (bytes.fromhex(data[2:]) for data in writes if data.startswith("40"))
    assert len(blank) == len(first) == (1024 if board == "v3" else 256)
    assert any(first) and not any(blank)
