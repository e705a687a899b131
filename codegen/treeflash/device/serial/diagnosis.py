"""What a board's own chatter says about why it does not answer."""

import re

_REPEATED_RESETS = 3

# The first that is heard wins.
_DIAGNOSES = (
    (
        r"Detected size\(\d+k\) smaller",
        "has less flash than its firmware was built for, so it restarts for ever. `treeflash flash` reads the size and "
        "builds to suit. In your own project, set board_upload.flash_size = 4MB and "
        "board_build.partitions = default.csv.",
    ),
    (
        r"invalid header",
        "has no firmware that its chip can start. Run `treeflash flash`. A MicroPython image must be the one for the "
        "chip, written at 0x1000 on an ESP32 and at 0 on an S3 or C3.",
    ),
    (r"waiting for download", "is waiting in its loader. Let go of the PRG button, and tap RST."),
    (
        r"Brownout|BROWN_?OUT",
        "keeps losing power. Use a short cable and a USB port that gives 600 mA, with no unpowered hub.",
    ),
    (
        r"MemoryError",
        "has too little memory for this model under MicroPython. Use --lang c, --layout table or a smaller model.",
    ),
    (r"incompatible \.mpy", "has a MicroPython that cannot load these files. Install version 1.20 or later."),
    (
        r"Guru Meditation|Backtrace:",
        "crashed. If you filled in treeflash_sensors.cpp, look there first; `pio device monitor` shows the report.",
    ),
    (
        r'(?s)File "treeflash_\w+\.py".*?\n(?!KeyboardInterrupt)(\w+Error[ -~]*)',
        "stopped with {0}. If you filled in treeflash_sensors.py, look there first.",
    ),
    (
        r">>> ",
        "is at MicroPython's prompt, not in treeflash's firmware. Run `treeflash flash MODEL --lang micropython`.",
    ),
)


def diagnose(heard: str, otherwise: str | None = None) -> str:
    """To follow "The board on COM5 ". `otherwise` is for a board that is known to have had the firmware."""
    for pattern, advice in _DIAGNOSES:
        if found := re.search(pattern, heard):
            return advice.format(*found.groups())
    if heard.count("rst:0x") >= _REPEATED_RESETS:
        return "keeps restarting. Use a short cable and a USB port that gives 600 mA, and unplug any sensors."
    if otherwise:
        return otherwise
    if "<tf " in heard or "treeflash: " in heard:
        return "has treeflash's firmware, but no reply of it arrives whole. Try a shorter cable or another USB port."
    if heard.strip():
        return "runs something other than treeflash's firmware. Run `treeflash flash MODEL`."
    return (
        "is silent. Tap its RST button and check the port. If treeflash has not flashed it, run `treeflash flash "
        "MODEL`; if it has, check --board, since a V3 and a V4 use different USB connections."
    )
