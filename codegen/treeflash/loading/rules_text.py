"""A text file of rules, in whichever encoding an editor saved it."""

import re
from collections.abc import Callable
from pathlib import Path

from treeflash.rules import words
from treeflash.rules.lines import Mistake
from treeflash.rules.model import Rules
from treeflash.rules.parsing import parse
from treeflash.support.errors import TreeflashError
from treeflash.support.text import decode

MAX_BYTES = 50_000_000

_SIGN = re.compile(rf"^[ \t|│]*(?:(?:{words.IF})[ (]|(?:{words.ALWAYS}) |treeflash rules)", re.I | re.MULTILINE)
_OPENING = 1_000_000  # bytes


def read(content: bytes, path: Path, encoding: str | None, say: Callable[[str], None]) -> Rules | None:
    """None if no line near the start is like a rule."""
    # The keywords are ASCII, so a file of another kind is never asked for its encoding. UTF-16 pads them with NUL.
    if not _SIGN.search(content[:_OPENING].replace(b"\0", b"").decode("utf-8-sig", "ignore")):
        return None
    if len(content) > MAX_BYTES:
        raise TreeflashError(f"{path} holds over {MAX_BYTES // 10**6} MB of rules. Give the model's own file.")
    text, note = decode(content, path, encoding)
    if note:
        say(note)
    try:
        return parse(text)
    except Mistake as mistake:
        raise TreeflashError(f"{path}, {mistake}") from None
