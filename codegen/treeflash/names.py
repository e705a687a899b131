"""Users' names as identifiers that are safe in C, Python and file names."""

import keyword
import re
import sys
from collections.abc import Iterable

from anyascii import anyascii

_LONGEST = 40

# A model of one of these names would hide a header or a module, or could not be saved on Windows.
_TAKEN = (
    {*keyword.kwlist, *sys.stdlib_module_names, "treeflash", "arduino", "wire", "main", "boot"}
    | {"assert", "ctype", "endian", "features", "float", "inttypes", "limits", "malloc", "memory", "new"}
    | {"stdarg", "stdbool", "stddef", "stdint", "stdio", "stdlib", "strings", "unistd", "wchar"}
    | {"bluetooth", "esp", "esp32", "framebuf", "machine", "micropython", "network"}
    | {"aux", "con", "nul", "prn", *(f"{port}{digit}" for port in ("com", "lpt") for digit in range(10))}
)


def _words(text: str) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9]+", anyascii(text)))[:_LONGEST].rstrip("_")


def model_identifier(name: str) -> str:
    """The stem of the generated files and the prefix of all that they declare."""
    identifier = _words(name) or "model"
    if identifier[0].isdigit():
        return f"model_{identifier}"
    return f"{identifier}_model" if identifier.lower() in _TAKEN else identifier


def constant_names(texts: Iterable[str]) -> list[str]:
    """Distinct upper-case endings for constants, which still need a prefix."""
    names: dict[str, None] = {}
    for position, text in enumerate(texts):
        name = _words(re.sub(r"^-(?=\d)", "minus ", text)).upper() or str(position)
        while name in names:
            name = f"{name}_{position}"
        names[name] = None
    return list(names)
