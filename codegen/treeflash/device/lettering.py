"""Users' names in what the display's fonts have, and as people type them."""

import unicodedata
from collections.abc import Sequence

from anyascii import anyascii

ACCENTED = "àèìòùÀÈÌÒÙáéíóúýÁÉÍÓÚÝâêîôûÂÊÎÔÛãñõÃÑÕäëïöüÿÄËÏÖÜåÅ¿¡°µß²³çÇøØ"
"""What both firmwares can draw besides ASCII. All of it is Latin-1."""


def drawn_names(names: Sequence[str]) -> list[str]:
    """Distinct and never blank. Other scripts are spelled in Latin letters: 幸存 becomes XingCun."""
    spelled = [_drawable(name) for name in names]
    return [
        text if text and (text == name or spelled.count(text) == 1) else f"{text}#{position}"
        for position, (name, text) in enumerate(zip(names, spelled, strict=True), 1)
    ]


def _drawable(name: str) -> str:
    letters = "".join(char if char in ACCENTED else anyascii(char) for char in unicodedata.normalize("NFC", name))
    return " ".join("".join(char if char.isprintable() else " " for char in letters).split())


def matches(text: str, names: Sequence[str]) -> list[int]:
    """The positions of the names that `text` is: exactly if any is; else but for case, accents and spacing."""
    for form in (str, _without_case, _loosely):
        if found := [position for position, name in enumerate(names) if form(name) == form(text)]:
            return found
    return []


def _without_case(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip().casefold()


def _loosely(text: str) -> str:
    return "".join(anyascii(text).lower().replace("_", " ").split()) or text
