"""Text as people type and save it: its encoding, names in another spelling, and cells between separators."""

import locale
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from treeflash.support.errors import TreeflashError

SEPARATORS = "\t;|,"  # a tie goes to the first, since commas also stand inside numbers
_ENCODINGS = ["utf-16", "cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"]
_LEAD, _NOISE = 2, 0.002  # an encoding is ruled out if another's confidence is over LEAD times its own, plus NOISE
_ONE_WORD = 0.01  # about the confidence that one rare word gets
_ACCENT_ON_NO_LETTER = re.compile(r"(?<![\w\u0300-\u036f])[\u0300-\u036f]")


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


def decode(data: bytes, path: Path, given: str | None = None) -> tuple[str, str]:
    """A file's text, and a note for the user if its encoding was guessed. Where that is in doubt, it asks."""
    text = _decoded(data, "utf-8")
    if given and not _is_utf8_despite(text, given):
        if (text := _decoded(data, given)) is None:
            raise TreeflashError(f"{path} is not text in {given}. Give --encoding, or save it as UTF-8.")
        return text, ""
    # A word or two of GBK, such as 状态, can be valid UTF-8 by chance.
    if text is not None and (text.isascii() or not _ACCENT_ON_NO_LETTER.search(text)):
        return text, ""
    texts = ({} if text is None else {text: "utf-8"}) | _plausible_texts(data)
    if not texts:
        raise TreeflashError(f"{path} is not text in a known encoding. Give --encoding, or save it as UTF-8.")
    # Excel and Notepad save in the computer's own code page. Linux and macOS have none, and say UTF-8.
    own = _decoded(data, locale.getencoding())
    if len(texts) == 1:
        (text,) = texts
    elif own and own in texts and own != text:
        text = own
    else:
        shown = " or ".join(f"{_first_word(one)!r} in {name}" for one, name in list(texts.items())[:3])
        raise TreeflashError(
            f"The encoding of {path} is unclear: it could say {shown}. "
            "Give the right one with --encoding, or save the file as UTF-8."
        )
    note = f"Read {path} as {texts[text]}, with {_first_word(text)!r}. If that looks wrong, give --encoding."
    return text, "" if texts[text].startswith("utf") else note


def _decoded(data: bytes, encoding: str) -> str | None:
    with suppress(UnicodeError, LookupError):
        return data.decode(encoding).removeprefix("\ufeff")
    return None


def _is_utf8_despite(text: str | None, given: str) -> bool:
    """One --encoding serves all of a command's files, and treeflash writes its own, such as rules, in UTF-8."""
    with suppress(LookupError):
        return any(letter.encode(given, "ignore") for letter in set(text or "") if not letter.isascii())
    return False


def _plausible_texts(data: bytes) -> dict[str, str]:
    """Each different text that chardet does not rule out, with its encoding. The likeliest is first."""
    import chardet

    texts: dict[str, str] = {}
    for name in _ENCODINGS:
        if (text := _decoded(data, name)) and "Co" not in map(unicodedata.category, set(text)):  # private use
            texts.setdefault(text, name)
    # Rows of digits would drown the few words that tell the encodings apart. Spaces between them would favour Korean.
    words = dict.fromkeys(word[0] for word in re.finditer(rb"[@-\xff]+", data) if not word[0].isascii())
    # On Apple silicon PlatformIO requires chardet 5, which takes no list.
    only: Any = {} if chardet.__version__.startswith("5.") else {"include_encodings": _ENCODINGS}
    scores: dict[str, float] = {}
    for guess in chardet.detect_all(b"\n".join(words) + b"\n", ignore_threshold=True, **only):
        if (text := _decoded(data, guess["encoding"] or "")) and text in texts:
            scores.setdefault(text, guess["confidence"])
    # By a second look at single bytes, chardet lifts cp1251 to the very score of Spanish words. That is no real tie.
    western, cyrillic = (_decoded(data, name) or "" for name in ("cp1252", "cp1251"))
    if western != cyrillic and scores.get(cyrillic) == scores.get(western, 0) > _NOISE:
        del scores[cyrillic]
    # chardet does not score GBK unless it has simplified characters. One character is no word: `°C` would be one.
    if (text := _decoded(data, "gb18030")) and text in texts and re.search(r"[^\x00-\x7f]{2}", text):
        scores.setdefault(text, _ONE_WORD)
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return {text: texts[text] for text in ranked if _LEAD * scores[text] + _NOISE > scores[ranked[0]]}


def _first_word(text: str) -> str:
    """The first that is not ASCII."""
    words = (word[0] for word in re.finditer(r"[A-Za-z\x80-\U0010ffff]+", text))
    return excerpt(next((word for word in words if not word.isascii()), ""), 12)
