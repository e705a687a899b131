import errno
from types import SimpleNamespace

import pytest
import serial
from serial.tools.list_ports_common import ListPortInfo

from treeflash.device.serial import link, ports
from treeflash.device.serial.link import SerialLink
from treeflash.device.serial.ports import find_port
from treeflash.support.errors import ToolError, TreeflashError

CP210X, NATIVE, MODEM = 0x10C4, 0x303A, 0x1199


@pytest.fixture
def plug(monkeypatch):
    def plug_in(**vendors):
        found = []
        for name, vendor in vendors.items():
            found.append(ListPortInfo(name, skip_link_detection=True))
            found[-1].vid, found[-1].description = vendor, "USB serial"
        monkeypatch.setattr(ports.list_ports, "comports", lambda: found)

    return plug_in


def test_takes_the_one_board_and_no_built_in_port(plug):
    plug(COM1=None, COM12=CP210X)
    assert find_port(None).name == "COM12"


def test_with_no_board_it_names_the_cable_and_the_driver(plug):
    plug(COM1=None)
    with pytest.raises(ToolError, match=r"cable that carries data.*CP210x driver"):
        find_port(None)


@pytest.mark.parametrize("vendors", [{"COM3": CP210X, "COM10": NATIVE}, {"COM10": MODEM}])
def test_never_guesses(plug, vendors):
    plug(**vendors)
    with pytest.raises(TreeflashError, match=r"with --port: .*COM10 \(USB serial\)") as caught:
        find_port(None)
    assert caught.value.exit_code == 2
    assert find_port(None, lambda question, options: len(options) - 1).name == "COM10"


def test_a_named_port_is_matched_in_any_case(plug):
    plug(COM3=CP210X, COM10=NATIVE)
    assert (find_port("com10").name, find_port("com10").is_native_usb) == ("COM10", True)
    assert find_port("COM7").is_native_usb is None


def test_a_missing_port_and_a_plain_file_are_told_apart(tmp_path):
    with pytest.raises(ToolError, match="There is no port"):
        SerialLink(str(tmp_path / "ttyUSB0"))
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(ToolError, match=r"Cannot use .* as a serial port"):
        SerialLink(str(tmp_path / "notes"))
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_port_in_use_is_said_to_be(desk):
    with SerialLink(desk.port), pytest.raises(ToolError, match=r"is in use\. Close the other program"):
        SerialLink(desk.port)


@pytest.mark.parametrize(
    ("platform", "error", "advice"),
    [
        ("linux", (errno.EACCES, "Permission denied"), "usermod -aG dialout"),
        ("win32", ("could not open port 'COM5': PermissionError(13, 'Acceso denegado.', None, 5)",), "is in use"),
        ("win32", ("could not open port 'COM5': FileNotFoundError(2, '系统找不到', None, 2)",), "There is no port"),
    ],
)
def test_advice_on_a_port_that_does_not_open(monkeypatch, platform, error, advice):
    def refuse(*arguments):
        raise serial.SerialException(*error)

    monkeypatch.setattr(link, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(link, "_open", refuse)
    with pytest.raises(ToolError, match=advice):
        SerialLink("COM5")


@pytest.mark.parametrize(("system", "vendor"), [("nt", CP210X), ("nt", NATIVE), ("posix", CP210X)])
def test_opening_and_closing_never_hold_the_chip_in_reset(monkeypatch, system, vendor):
    states = []

    class Port:
        dtr = rts = True
        is_open = False

        def __setattr__(self, name, value):
            super().__setattr__(name, value)
            if self.is_open:
                states.append((self.dtr, self.rts))

        def open(self):
            self.is_open = True

        def close(self):
            self.is_open = False

    monkeypatch.setattr(link, "os", SimpleNamespace(name=system))
    monkeypatch.setattr(serial, "Serial", lambda **settings: Port())
    with ports.Port("COM5", vendor=vendor).open():
        assert states[-1] == (True, True)
    assert states[0] == ((False, False) if (system, vendor) == ("nt", CP210X) else (True, True))
    assert states[-1] == (False, False)
    assert (False, True) not in states


def test_on_windows_a_port_is_matched_by_its_long_name_too(plug, monkeypatch):
    plug(COM10=NATIVE)
    monkeypatch.setattr(ports, "os", SimpleNamespace(name="nt"))
    assert find_port(r"\\.\COM10").is_native_usb


def test_with_no_known_socket_it_follows_only_a_port_that_is_new(plug, monkeypatch):
    monkeypatch.setattr(ports, "RETURN_SECONDS", 0.1)
    plug(COM3=NATIVE, COM4=NATIVE)
    board = find_port("COM3")
    for present, followed in [
        ({"COM3": NATIVE, "COM5": NATIVE}, "COM3"),
        ({"COM4": NATIVE}, "COM3"),
        ({"COM4": NATIVE, "COM5": NATIVE, "COM6": CP210X}, "COM5"),
        ({"COM5": NATIVE, "COM6": NATIVE}, "COM3"),
    ]:
        plug(**present)
        assert board.follow().name == followed
