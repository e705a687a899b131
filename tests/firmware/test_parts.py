"""The named sensors' drivers, on stand-ins for their libraries and an imitated bus."""

import re

import pytest

from tests.firmware import shapes
from tests.firmware.benches import Bench, write_project
from treeflash.device.hardware.parts import PARTS

TRUTH = [f"millivolts {100 + channel} {value}" for channel, value in enumerate([25, 50, 3, 4, 5, 6])]
AHT20_SAYS = [f"register 56 {0xAE + at} {byte}" for at, byte in enumerate([0x1C, 0x80, 0x00, 0x06, 0x00, 0x00])]


def on_i2c(address, *registers):
    return "\n".join([f"plug {address}", *registers]), f"unplug {address}"


# By what --sensor calls it: the script that connects it, and the one that pulls its wire.
WIRES = {
    "bme280": on_i2c(0x77),
    "bmp280": on_i2c(0x76),
    "sht31": on_i2c(0x45),
    "aht20": on_i2c(0x38, *AHT20_SAYS),
    "bh1750": on_i2c(0x5C),
    "mpu6050": on_i2c(0x68),
    **dict.fromkeys(["dht22:4", "dht11:4", "ds18b20:4"], ("level 4 1", "level 4 0")),
}


@pytest.fixture
def readings(benches):
    """What the board made of each second, as the readings or None. A step of the script lasts one."""

    def run(sensor, *steps):
        channels = [channel.name for channel in PARTS[sensor.partition(":")[0]].channels]
        bench = benches("c", shapes.heat(*channels), sensors=[sensor])
        log = bench.run(*TRUTH, "wait 1700", *(f"{step}\nwait 1000" for step in steps))
        return [[float(text) for text in re.findall(r"=([-\d.]+)", line)] or None for line in log.lines]

    return run


def test_every_part_is_tested():
    assert [sensor.partition(":")[0] for sensor in WIRES] == list(PARTS)


@pytest.mark.parametrize("sensor", WIRES)
def test_a_sensor_that_is_absent_or_comes_loose_gives_no_reading_and_is_tried_again(readings, sensor):
    plug, unplug = WIRES[sensor]
    true = [25, 50, 3, 4, 5, 6][: len(PARTS[sensor.partition(":")[0]].channels)]
    assert readings(sensor, unplug, plug, unplug, plug) == [None, true, None, true]


@pytest.mark.parametrize(
    ("sensor", "fault"),
    [
        ("bme280", "register 119 244 0"),  # after a dip in its power, it sleeps
        ("bmp280", "register 118 244 0"),
        ("mpu6050", "register 104 107 64"),
        ("aht20", "unplug-at-delay 56"),  # while it measures
        ("aht20", "register 56 174 0"),  # not calibrated
        pytest.param("aht20", "\n".join(f"register 56 {at} 136" for at in range(256)), id="aht20-busy for ever"),
        ("bh1750", "unplug-at-delay 92"),
        ("dht22:4", "millivolts 101 0"),
        ("ds18b20:4", "millivolts 100 85"),
    ],
)
def test_a_fault_that_the_library_would_pass_gives_no_reading(readings, sensor, fault):
    working, faulty = readings(sensor, WIRES[sensor][0], fault)
    assert working and not faulty


def test_channels_reach_their_features_in_other_units(benches):
    sensors = ["dht22:4", "fuera=ds18b20:5.temperature:1.8:32", "luz=bh1750"]
    bench = benches("c", shapes.heat("fuera", "luz", "Humidity"), sensors=sensors)
    log = bench.run(*TRUTH, "level 4 1", "level 5 1", "plug 35", "wait 2500")
    assert log.lines == ["sensors: hot (100%) | fuera=77, luz=25, Humidity=50"]


@pytest.mark.parametrize(("board", "bus"), [("v3", "second-i2c 41 42"), ("v2", "i2c 4 15")])
def test_the_bus_starts_after_the_display(tmp_path, board, bus):
    project = write_project(tmp_path, shapes.heat("light"), board, sensors=["bh1750"])
    steps = [" ".join(event[1:]) for event in Bench(project, "c", tmp_path).run("wait 10", board=board).events]
    assert bus in steps[steps.index("display 128 64") :]
