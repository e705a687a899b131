"""Arguments and options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

lang_option = click.option(
    "--lang", type=click.Choice(["c", "micropython"], case_sensitive=False), default="c", show_default=True
)
layout_option = click.option(
    "--layout",
    type=click.Choice(["auto", "branches", "table"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="branches is readable nested if/else, and the fastest; table is the smallest.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object; all else goes to stderr.")
port_option = click.option("--port", help="The board's serial port, such as COM5 or /dev/ttyUSB0.")
data_option = click.option(
    "--data", type=click.Path(path_type=Path), metavar="TABLE", help="Your readings: a CSV, TSV or xlsx file."
)


def comma_list(ctx: click.Context, parameter: click.Parameter, text: str | None) -> list[str] | None:
    """A callback for options that take `a,b,c`, quoted as in a CSV file where a name holds a comma."""
    import csv

    return None if text is None else [item.strip() for item in next(csv.reader([text], skipinitialspace=True))]


def model_argument(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds MODEL and the options for reading it. The command gets a ConvertedModel as `model`."""

    @click.argument("model", type=click.Path(path_type=Path))
    @click.option("--name", help="Names the files and functions.  [default: the model file's name]")
    @click.option("--feature-names", callback=comma_list, metavar="A,B,...", help="For a model fitted without them.")
    @click.option("--class-names", callback=comma_list, metavar="A,B,...", help="Text to show for each class.")
    @click.option("--trust", is_flag=True, help="Load any type that the file holds. That can run its code.")
    @functools.wraps(command)
    def with_model(
        model: Path,
        name: str | None,
        feature_names: list[str] | None,
        class_names: list[str] | None,
        trust: bool,
        **options: Any,
    ) -> Any:
        from treeflash import convert, load

        converted = convert(load(model, trust=trust), name or model.stem, feature_names, class_names)
        return command(model=converted, **options)

    return with_model
