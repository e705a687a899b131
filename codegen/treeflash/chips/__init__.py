"""Build C for a microcontroller and run it in an emulator. Nothing here knows what the C is about."""

from treeflash.chips.build import Build, Driver
from treeflash.chips.emulators import ProgramFault
from treeflash.chips.table import CHIPS, Chip, find_chip
from treeflash.chips.toolchains import DoesNotFit
from treeflash.chips.tools import BuildError, Tool, ToolCrash, TooSlow

__all__ = [
    "CHIPS",
    "Build",
    "BuildError",
    "Chip",
    "DoesNotFit",
    "Driver",
    "ProgramFault",
    "TooSlow",
    "Tool",
    "ToolCrash",
    "find_chip",
]
