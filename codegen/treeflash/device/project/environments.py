"""platformio.ini, from the table of boards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from treeflash.device.hardware.boards import Board
from treeflash.device.serial.protocol import BAUD
from treeflash.support.rendering import render

NATIVE_PLATFORM = "platformio/native@1.2.1"
DISPLAY_LIBRARY = "olikraus/U8g2@2.36.12"


@dataclass(frozen=True)
class Environment:
    name: str
    title: str
    options: Mapping[str, str | list[str]]


def project_ini(board: Board, libraries: Sequence[str] = (), upload_speed: int | None = None) -> str:
    """For a user's project, whose own sources and libraries join the firmware's."""
    on_board = _on_board(board, "+<*> -<treeflash/host/>", [*libraries, "${sensors.lib_deps}"], upload_speed)
    return _ini(board.name, {"extra_configs": "treeflash_sensors.ini"}, [on_board, _native("treeflash/")])


def repository_ini(boards: Sequence[Board], default: str) -> str:
    """For treeflash's own firmware folder."""
    environments = [_on_board(board, "+<core/> +<generated/> +<arduino/>", []) for board in boards]
    return _ini(default, {"src_dir": "firmware"}, [_native(""), *environments])


def _ini(default: str, settings: Mapping[str, str], environments: Sequence[Environment]) -> str:
    return render(
        "firmware/platformio.ini.j2", default=default, settings=settings, environments=environments, baud=BAUD
    )


def _native(root: str) -> Environment:
    sources = " ".join(f"+<{root}{folder}/>" for folder in ("core", "generated", "host"))
    options = {"platform": NATIVE_PLATFORM, "build_src_filter": sources}
    return Environment("native", "This computer, with stdin and stdout for a serial port", options)


def _on_board(board: Board, sources: str, libraries: list[str], upload_speed: int | None = None) -> Environment:
    options: dict[str, str | list[str]] = {
        "platform": board.chip.platform,
        "board": board.platformio_id,
        "framework": "arduino",
        # On its own USB, a chip that entered its loader by PRG stays there through the usual reset.
        "board_upload.after_reset": "watchdog_reset" if board.native_usb else "",
        **board.options,
        "upload_speed": str(upload_speed or ""),
        "lib_deps": [DISPLAY_LIBRARY, *libraries] if board.display else libraries,
        "build_src_filter": sources,
        "build_flags": ["${env.build_flags}", *board_flags(board)],
    }
    return Environment(board.name, board.title, {key: value for key, value in options.items() if value})


def board_flags(board: Board) -> list[str]:
    """The Arduino adapter's macros, a line for each topic. The variants' own pin names are wrong on several boards."""
    pins = {"LED_PIN": board.led, "BUTTON_PIN": board.button, "VEXT_PIN": board.vext}
    lines = [_macros({"BOARD": board.name}), _macros(pins)]
    if display := board.display:
        lines.append(_macros({"OLED_SDA": display.sda, "OLED_SCL": display.scl, "OLED_RESET": display.reset}))
        lines.append(_macros({"OLED_WIDTH": display.width, "OLED_HEIGHT": display.height}))
    if board.native_usb:
        lines.append("-DARDUINO_USB_MODE=1 -DARDUINO_USB_CDC_ON_BOOT=1")
    if not board.chip.is_espressif:
        lines.append("-DSERIAL_RX_BUFFER_SIZE=256")
    return lines


def _macros(values: Mapping[str, object]) -> str:
    return " ".join(f"-DTREEFLASH_{name}={value}" for name, value in values.items() if value is not None)
