from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from treeflash.cli.options import lang_option, layout_option, model_argument
from treeflash.cli.printing import progress_bar

if TYPE_CHECKING:
    from treeflash import ConvertedModel

_PROJECT_OPTIONS = (
    click.option(
        "-o",
        "--output",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="The project's folder.  [default: NAME-firmware]",
    ),
    lang_option,
    layout_option,
    click.option(
        "--sensor",
        "sensors",
        multiple=True,
        metavar="FEATURE=SOURCE",
        help="Where a reading comes from: adc:PIN[:SCALE[:OFFSET]] gives millivolts * SCALE + OFFSET; "
        "digital:PIN[:pullup|pulldown] gives 0 or 1; const:VALUE; or custom, for your own function. "
        "Give one for each feature that the model reads.",
    ),
    click.option("--alert", "alerts", multiple=True, metavar="CLASS", help="Light the LED for this class."),
    click.option("--interval", default=1.0, show_default=True, metavar="SECONDS", help="The time between readings."),
)


def project_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """-o, and the fields of Choices."""
    for option in reversed(_PROJECT_OPTIONS):
        command = option(command)
    return command


def project_folder(model: "ConvertedModel", output: Path | None) -> Path:
    return output or Path(f"{model.name}-firmware")


@click.command()
@model_argument
@click.option("--board", required=True, help="Such as v3; see `treeflash boards`.")
@project_options
def firmware(model: "ConvertedModel", board: str, output: Path | None, **choices: Any) -> None:
    """Write a firmware project that is yours to build and change.

    It reads sensors, decides, and shows the result on the board's display. Writing it again keeps your changes.
    """
    from treeflash.device.boards import find_board
    from treeflash.device.project import plan_project
    from treeflash.device.saving import save_project
    from treeflash.device.setup import Choices

    folder = project_folder(model, output)
    with progress_bar() as progress:
        progress("Writing the project", 0, 0)
        project = plan_project(model, find_board(board), Choices(**choices))
        kept = save_project(project, folder)
    click.echo(f"Wrote {folder}: {model.name} as {project.code.layout}, for the {project.board.title}.")
    for note in project.notes(folder, kept):
        click.echo(note)
    if project.lang == "c":
        click.echo("In that folder, `pio run` builds it and `pio run -t upload --upload-port PORT` uploads it.")
    else:
        click.echo("To put it on the board, run `treeflash flash` with the same options.")
