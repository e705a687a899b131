"""Text as people type and save it: its encoding, names in another spelling, and cells between separators."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

SEPARATORS = "\t;|,"  # a tie goes to the first, since commas also stand inside numbers
_ENCODINGS = ["utf-8", "utf-16", "cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"]


def tidy(text: str) -> str:
    """Without what cannot be seen: spare spaces, and the two ways to write an accent."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())


def fold(text: str) -> str:
    """The same for texts that differ only in case, in spaces, or in how their characters are composed."""
    return tidy(unicodedata.normalize("NFKC", text).casefold())


def _loosely(text: str) -> str:
    """Also without accents, spaces, or the underscores that LightGBM and others put in their place."""
    return re.sub("[\u0300-\u036f _]", "", unicodedata.normalize("NFD", fold(text))) or text


def matches(text: str, names: Sequence[str]) -> list[int]:
    """The positions of the names that are closest to `text` in spelling, if any is close."""
    for spelling in (str, tidy, fold, _loosely):
        wanted = spelling(text)
        if found := [position for position, name in enumerate(names) if spelling(name) == wanted]:
            return found
    return []


def lines_agreeing(lines: Sequence[str], separator: str) -> int:
    """The most lines that the separator cuts into the same number of cells."""
    widths = Counter(re.sub(r'"[^"]*"', "x", line.strip("\r\n")).count(separator) for line in lines)
    return max((count for width, count in widths.items() if width), default=0)


def guess_separator(lines: Sequence[str], candidates: str = SEPARATORS) -> str | None:
    """None if no line holds any."""
    scores = {mark: lines_agreeing(lines, mark) for mark in candidates if any(mark in line for line in lines)}
    return max(filter(scores.get, scores), key=scores.__getitem__, default=None)


def excerpt(text: str, most: int = 60) -> str:
    """Short enough to quote in a message."""
    return text if len(text) <= most else f"{text[:most]}..."


def encoding_of(data: bytes) -> str | None:
    """UTF-8 where the bytes are that, and otherwise chardet's guess. None if they are not text."""
    with suppress(UnicodeError):
        data.decode()
        return "utf-8"
    import chardet

    # Rows of digits would drown the few words that tell the encodings apart.
    words = dict.fromkeys(cell[0].strip() for cell in re.finditer(rb"[ @-\xff]+", data) if not cell[0].isascii())
    # On Apple silicon PlatformIO requires chardet 5, which takes no list.
    only: Any = {} if chardet.__version__.startswith("5.") else {"include_encodings": _ENCODINGS}
    return chardet.detect(b" ".join(words) + b"\n", **only)["encoding"]
