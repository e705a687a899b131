"""treeflash train"""

import os
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from treeflash.cli.options import comma_list, json_option
from treeflash.cli.printing import command_line, console, print_json, progress_bar

_LARGEST = 2**31 - 1


def _number(text: str) -> float:
    """From 0.2, 0,2, 20% or 1/5."""
    try:
        return float(Fraction(text.replace(",", ".").removesuffix("%")) / (100 if text.endswith("%") else 1))
    except (ValueError, ArithmeticError):
        raise click.BadParameter(f"{text!r} is not a number. Write a share as 0.2, 20% or 1/5.") from None


def _test_size(ctx: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    size = _number(text)
    if not (0 <= size < 1 or (text.isdigit() and size > 1)):
        raise click.BadParameter("Give a share under 1, such as 0.25, or a number of rows, such as 171.")
    return size


def _depth(ctx: click.Context, parameter: click.Parameter, text: str) -> int | str | None:
    if text.lower() in ("none", "unlimited", "0"):
        return None
    if text.lower() == "auto":
        return "auto"
    if not text.isdecimal() or int(text) > _LARGEST:
        raise click.BadParameter("Give a whole number, auto or none.")
    return int(text)


def _cautious(ctx: click.Context, parameter: click.Parameter, text: str | None) -> tuple[str, float] | None:
    if text is None:
        return None
    label, _, share = text.rpartition("=")
    if not label or not 0 < _number(share) <= 1:
        raise click.BadParameter("Give a class and a share above 0 and up to 1, such as malignant=0.2.")
    return label, _number(share)


def _choice(*choices: str) -> click.Choice:
    return click.Choice(choices, case_sensitive=False)


@click.command()
@click.argument("table", type=click.Path(path_type=Path))
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@click.option("-o", "--output", "destination", metavar="MODEL", help="[default: TABLE's name.joblib]")
@click.option("--task", type=_choice("auto", "classification", "regression"), default="auto", show_default=True)
@click.option("--features", callback=comma_list, metavar="A,B,...", help="Learn from these columns, in this order.")
@click.option("--ignore", callback=comma_list, metavar="A,B,...", help="Leave these columns out.")
@click.option("--categories", callback=comma_list, metavar="A,B,...", help="Take these columns' numbers as names.")
@click.option("--test-size", callback=_test_size, metavar="SIZE", help="A share or a number of rows.  [default: 0.25]")
@click.option("--test", type=click.Path(path_type=Path), metavar="TABLE", help="Test on this table instead.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=42, help="Sets the split and folds.  [default: 42]")
@click.option("--model", type=_choice("tree", "forest", "boosting"), default="tree", show_default=True)
@click.option("--trees", type=click.IntRange(1, 1000), help="[default: 25 in a forest, 50 rounds of boosting]")
@click.option(
    "--max-depth",
    default="auto",
    callback=_depth,
    metavar="N|auto|none",
    show_default=True,
    help="auto picks it by cross-validation.",
)
@click.option("--max-leaves", type=click.IntRange(2, 1_000_000), help="The most leaves that a tree may have.")
@click.option("--criterion", type=_choice("gini", "entropy"), help="How a question is scored.  [default: gini]")
@click.option("--prune", is_flag=True, help="Grow the whole tree, then prune it by cross-validation.")
@click.option("--balanced", is_flag=True, help="Make each class count the same, however few its rows.")
@click.option(
    "--cautious",
    callback=_cautious,
    metavar="CLASS=SHARE",
    help="Of two classes, answer CLASS wherever at least SHARE of the training rows have it.",
)
@json_option
def train(table: Path, destination: str | None, test: Path | None, as_json: bool, **options: Any) -> None:
    """Fit a model to a table of readings, examine it, and save it.

    TABLE is a CSV, TSV or xlsx file with a row for each reading.
    """
    if test and options["test_size"] is not None:
        raise click.UsageError("Give --test or --test-size, not both.")

    from treeflash import convert
    from treeflash.tables import read_table
    from treeflash.training import account
    from treeflash.training.fitting import fit_table
    from treeflash.training.saving import check_destination, save_model

    settings = _settings(**options)
    output = Path(destination or ".")
    if output.is_dir() or str(destination).endswith(("/", os.sep)):
        output /= f"{table.stem}.joblib"
    check_destination(output)
    with progress_bar() as progress:
        tables = read_table(table, progress), read_table(test, progress) if test else None
        trained = fit_table(tables[0], settings, tables[1], progress)
        progress("Saving the model", 0, 0)
        model = convert(trained.estimator, output.stem).ir
        save_model(trained.estimator, output)

    check = command_line(["verify", _argument(output), "--data", _argument(test or table)])
    write = command_line(["generate", _argument(output), "-o", _argument(output.parent / "generated")])
    if as_json:
        print_json({"model": str(output), **account.as_data(trained, model), "next": [check, write]})
    else:
        console().print(account.as_text(trained, model), end="\n\n")
    console(stderr=as_json).print(
        f"Saved {output}. Next, check its C against Python, and write it:\n  {check}\n  {write}"
    )


def _settings(cautious: tuple[str, float] | None, **options: Any) -> Any:
    from treeflash.training.settings import Cautious, Settings

    for lists in ("features", "ignore", "categories"):
        options[lists] = tuple(filter(None, options[lists] or ()))
    if options["test_size"] is None:
        del options["test_size"]
    return Settings(cautious=Cautious(*cautious) if cautious else None, **options)


def _argument(path: Path) -> str:
    return f".{os.sep}{path}" if str(path).startswith("-") else str(path)
