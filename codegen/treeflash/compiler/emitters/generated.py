"""What emitters are told, and what they give back."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MemoryBudget:
    """Bytes that the model may take on the board."""

    flash: int | None = None  # for C; None when the board is not known
    heap: int = 64_000  # for MicroPython; what an ESP32 with no PSRAM can spare


@dataclass(frozen=True)
class Generated:
    files: dict[str, str]  # by file name
    layout: str  # "branches" or "table"
    reason: str  # why `auto` chose it; empty when the caller did
    warning: str = ""  # why the code will not run on a board
