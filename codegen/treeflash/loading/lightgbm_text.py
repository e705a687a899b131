"""Reads LightGBM's .txt files. They hold no code, but LightGBM trusts the offsets in them."""

import contextlib
import io
import re
from pathlib import Path
from typing import Any


def read(content: bytes, path: Path, trust: bool) -> Any:
    text = content.decode("utf-8").replace("\r\n", "\n")
    # The names of pandas categories come last, so a file that loses its end would load as another model.
    if not re.search(r"\nend of parameters\n\s*(pandas_categorical:.*\s*)?\Z", text):
        raise EOFError("it ends too soon")

    import lightgbm

    # Without the trees' sizes in bytes, it reads them one after another and stays within the text.
    with contextlib.redirect_stdout(io.StringIO()):
        return lightgbm.Booster(model_str=re.sub(r"\ntree_sizes=.*", "", text))
