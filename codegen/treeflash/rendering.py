"""The one Jinja2 environment."""

from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from treeflash.output import MARK


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: files("treeflash.templates").joinpath(name).read_text("utf-8")),
        autoescape=jinja2.select_autoescape(["html.j2", "svg.j2", "xml.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals["MARK"] = MARK
    return environment


def render(template: str, /, **values: Any) -> str:
    return _environment().get_template(template).render(values)
