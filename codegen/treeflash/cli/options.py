"""Arguments and options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from treeflash.support.choices import LANGUAGES, LAYOUTS

_FILE = click.Path(path_type=Path)

lang_option = click.option("--lang", type=click.Choice(LANGUAGES, case_sensitive=False), default="c", show_default=True)
layout_option = click.option(
    "--layout",
    type=click.Choice(["auto", *LAYOUTS], case_sensitive=False),
    default="auto",
    show_default=True,
    help="branches is readable nested if/else, and the fastest; table is the smallest.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object; all else goes to stderr.")
port_option = click.option("--port", help="The board's serial port, such as COM5 or /dev/ttyUSB0.")
encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    expose_value=False,
    callback=lambda context, _, name: context.meta.update(encoding=name),
    help="The table's, such as cp1251 or big5.  [default: detected]",
)


def given_encoding() -> str | None:
    return click.get_current_context().meta.get("encoding")


def data_option(command: Callable[..., Any]) -> Callable[..., Any]:
    option = click.option("--data", type=_FILE, metavar="TABLE", help="Your readings: a CSV, TSV or xlsx file.")
    return option(encoding_option(command))


class ChipsOption(click.Option):
    """Its help lists the emulated chips at `{chips}`. They are imported only when the help is shown."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        from treeflash.toolchains import CHIPS

        self.help = str(self.help).format(chips=", ".join(CHIPS))
        return super().get_help_record(ctx)


def comma_list(ctx: click.Context, parameter: click.Parameter, text: str | None) -> list[str] | None:
    """A callback for options that take `a,b,c`, quoted as in a CSV file where a name holds a comma."""
    import csv

    return None if text is None else [item.strip() for item in next(csv.reader([text], skipinitialspace=True))]


def model_argument(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds MODEL and the options for reading it. The command gets a ConvertedModel as `model`."""

    @click.argument("model", type=_FILE)
    @click.option("--name", help="Names the files and functions.  [default: the model file's name]")
    @click.option("--feature-names", callback=comma_list, metavar="A,B,...", help="For a model fitted without them.")
    @click.option("--class-names", callback=comma_list, metavar="A,B,...", help="Text to show for each class.")
    @click.option("--labels", type=_FILE, metavar="FILE", help="Or a saved LabelEncoder, or a list of class names.")
    @click.option(
        "--scaler",
        type=_FILE,
        multiple=True,
        metavar="FILE",
        help="Fold in a saved scaler. Repeat it for several steps.",
    )
    @click.option("--entry", multiple=True, metavar="KEY", help="Take this entry of a saved dict or list. Repeatable.")
    @click.option(
        "--accept-rounding", is_flag=True, help="Convert even if a column needs more digits than a float32 has."
    )
    @click.option("--trust", is_flag=True, help="Load any type that the files hold. That can run their code.")
    @functools.wraps(command)
    def with_model(
        model: Path,
        name: str | None,
        feature_names: list[str] | None,
        class_names: list[str] | None,
        labels: Path | None,
        scaler: tuple[Path, ...],
        entry: tuple[str, ...],
        accept_rounding: bool,
        trust: bool,
        **options: Any,
    ) -> Any:
        from treeflash import convert, load
        from treeflash.loading.labels import read_labels
        from treeflash.loading.scalers import missing_scaler_notice

        converted = convert(
            load(model, trust),
            name or model.stem,
            feature_names,
            class_names,
            scaler=[load(path, trust) for path in scaler],
            labels=read_labels(labels, trust) if labels else None,
            entries=entry,
            accept_rounding=accept_rounding,
        )
        if converted.note:
            click.echo(f"{model}: {converted.note}", err=True)
        checks_rows = command.__name__ == "verify" and options["data"]
        if not checks_rows and (notice := missing_scaler_notice(converted.estimator, converted.ir, model)):
            click.echo(f"Warning: {notice}", err=True)
        return command(model=converted, **options)

    return with_model
