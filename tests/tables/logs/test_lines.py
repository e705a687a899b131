import pytest

from treeflash.tables.logs.lines import Line, read_line

BOOT_TEXT = """\
ets Jul 29 2019 12:21:46
rst:0xc (SW_CPU_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)
configsip: 0, SPIWP:0xee
clk_drv:0x00,q_drv:0x00,d_drv:0x00,cs0_drv:0x00,hd_drv:0x00,wp_drv:0x00
mode:DIO, clock div:2
load:0x3fff0030,len:1184
ho 0 tail 12 room 4
entry 0x400805e4
ESP-ROM:esp32s3-20210327
Build:Mar 27 2021
Saved PC:0x40048d14
SPIWP:0xee
\x1b[0;32mI (31) boot: chip revision: v0.2\x1b[0m
[  1042][E][Wire.cpp:499] requestFrom(): i2cWriteReadNonStop returned Error -1
--- Terminal on COM5 | 115200 8-N-1
21.5,4ESP-ROM:esp32c3-api1-20210207
"""


@pytest.mark.parametrize("prefix", ["", "18:42:10.000 -> ", "08:02:10.517 > ", "[2026-05-01 18:42:10.000] "])
def test_each_kind_of_line_behind_each_prefix(prefix):
    assert read_line(f"{prefix}21.5,40,sí\r\n") == Line(("21.5", "40", "sí"))
    assert read_line(f"{prefix}temp,hum\n") == Line(("temp", "hum"))
    assert not read_line(f"{prefix}Error al leer el sensor").has_reading
    assert {read_line(prefix + line) for line in ["", *BOOT_TEXT.splitlines()]} == {Line()}


@pytest.mark.parametrize("between", [",", ", ", "\t", " ", "  ", ";", " | "])
@pytest.mark.parametrize("mark", [":", ": ", "=", " = "])
def test_named_values(between, mark):
    pairs = {"温度": "-1.5 ºC", "hum_2": "nan", "at": "12:30:01", "regar": "sí"}
    line = read_line(between.join(name + mark + cell for name, cell in pairs.items()))
    assert line == Line(tuple(pairs.values()), tuple(pairs))


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("21,5;40", ("21,5", "40")),
        ("21.5 40", ("21.5", "40")),
        ("512 300", ("512", "300")),
        ("692 mV", ("692 mV",)),
        ("692 mV\t3 lx", ("692 mV", "3 lx")),
        ("18:42:10,21.5", ("18:42:10", "21.5")),
        ("nan,nan", ("nan", "nan")),
    ],
)
def test_bare_values(text, cells):
    assert read_line(text) == Line(cells)


def test_two_spaces_part_names_that_hold_one():
    assert read_line("Humidity:  41%  Heat index: 22.1°C").names == ("Humidity", "Heat index")


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("air temp: 21.5 soil humidity: 40", {"air temp": "21.5", "soil humidity": "40"}),
        ("T: 21 deg C UV index: 3 pH value: 7", {"T": "21 deg C", "UV index": "3", "pH value": "7"}),
        (
            "Pump: on Wind speed: 3 m/s Air pressure: 990 hPa",
            {"Pump": "on", "Wind speed": "3 m/s", "Air pressure": "990 hPa"},
        ),
        ("t:\xa021\xa0air hum: 4", {"t": "21", "air hum": "4"}),
        ("door: half open t: 1", {"door": "half open", "t": "1"}),
    ],
)
def test_names_of_several_words_stay_whole(text, pairs):
    assert read_line(text) == Line(tuple(pairs.values()), tuple(pairs))
