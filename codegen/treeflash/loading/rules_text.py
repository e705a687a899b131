"""A text file of rules, in whichever encoding an editor saved it."""

import re
from pathlib import Path

from treeflash.rules import words
from treeflash.rules.lines import Mistake
from treeflash.rules.model import Rules
from treeflash.rules.parsing import parse
from treeflash.support.errors import TreeflashError
from treeflash.support.text import encoding_of

MAX_BYTES = 50_000_000

_SIGN = re.compile(rf"^[ \t|│]*(?:(?:{words.IF})[ (]|(?:{words.ALWAYS}) |treeflash rules)", re.I | re.MULTILINE)
_OPENING = 1_000_000  # bytes


def read(content: bytes, path: Path) -> Rules | None:
    """None if no line near the start is like a rule."""
    encoding = encoding_of(content) if len(content) <= MAX_BYTES else "utf-8"
    if not encoding or not _SIGN.search(_text(content[:_OPENING], encoding)):
        return None
    if len(content) > MAX_BYTES:
        raise TreeflashError(f"{path} holds over {MAX_BYTES // 10**6} MB of rules. Give the model's own file.")
    try:
        return parse(_text(content, encoding))
    except Mistake as mistake:
        raise TreeflashError(f"{path}, {mistake}") from None


def _text(content: bytes, encoding: str) -> str:
    return content.decode(encoding, "replace").removeprefix("\ufeff")
