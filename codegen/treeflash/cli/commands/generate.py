from pathlib import Path
from typing import TYPE_CHECKING

import click

from treeflash.cli.options import lang_option, layout_option, model_argument

if TYPE_CHECKING:
    from treeflash import ConvertedModel


@click.command()
@model_argument
@click.option("-o", "--output", type=click.Path(path_type=Path), default=".", metavar="DIR", help="Where to write.")
@lang_option
@layout_option
def generate(model: "ConvertedModel", output: Path, lang: str, layout: str) -> None:
    """Write MODEL as C or MicroPython."""
    for path in model.write(output, lang, layout):
        click.echo(f"Wrote {path}")
