"""The pages' words in another language. Each language is one file, from the English text to its own."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.resources import files

_FOLDER = files("treeflash.templates") / "locales"
_ENGLISH = "en"

current = ContextVar("locale", default=_ENGLISH)


def locales() -> list[str]:
    return [_ENGLISH, *sorted(file.name.removesuffix(".toml") for file in _FOLDER.iterdir())]


@cache
def catalogue(locale: str) -> dict[str, str]:
    return {} if locale == _ENGLISH else tomllib.loads((_FOLDER / f"{locale}.toml").read_text("utf-8"))


@contextmanager
def speaking(locale: str) -> Iterator[None]:
    token = current.set(locale)
    try:
        yield
    finally:
        current.reset(token)


def translated(text: str) -> str:
    return catalogue(current.get()).get(text, text)


def say(text: str, /, **values: object) -> str:
    return translated(text).format(**values)


def count(amount: int, one: str, many: str = "") -> str:
    return f"{whole(amount)} {translated(one if amount == 1 else many or one + 's')}"


def whole(number: float) -> str:
    """With the language's own mark between thousands."""
    return f"{number:,.0f}".replace(",", say("1,000")[1:-3])
