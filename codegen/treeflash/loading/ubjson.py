"""Reads the part of Universal Binary JSON that XGBoost writes."""

import io
from typing import Any

import numpy as np

_NUMBERS = {b"i": ">i1", b"U": ">u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def loads(content: bytes) -> Any:
    file = io.BytesIO(content)

    def take(count: int) -> bytes:
        if len(data := file.read(count)) != count:
            raise EOFError("it ends too soon")
        return data

    def numbers(marker: bytes, count: int) -> Any:
        dtype = np.dtype(_NUMBERS[marker])
        return np.frombuffer(take(count * dtype.itemsize), dtype)

    def text(marker: bytes) -> str:
        return take(value(marker)).decode()

    def array() -> Any:
        if (marker := take(1)) == b"$":
            kind, _ = take(1), take(1)
            return numbers(kind, value(take(1)))
        if marker != b"#":
            raise ValueError("an array has no length")
        return [value(take(1)) for _ in range(value(take(1)))]

    def value(marker: bytes) -> Any:
        match marker:
            case b"{":
                return {text(start): value(take(1)) for start in iter(lambda: take(1), b"}")}
            case b"[":
                return array()
            case b"S":
                return text(take(1))
        return _CONSTANTS[marker] if marker in _CONSTANTS else numbers(marker, 1).item()

    return value(take(1))
