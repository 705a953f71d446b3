"""The options that resolve what a file leaves ambiguous. Every command that reads files takes them."""

from typing import Annotated, Any

import typer

from kinact.cli.option_groups import add_option_group


def _create_text_option(flag: str, metavar: str, description: str) -> Any:
    return Annotated[str | None, typer.Option(flag, metavar=metavar, help=description)]


READ_OPTIONS: dict[str, Any] = {
    "units": _create_text_option("--units", "UNIT", "m, cm, mm, in, or the metres per unit."),
    "up": _create_text_option("--up", "AXIS", "The axis that points up: x, y, z, -x, -y or -z."),
    "joints": _create_text_option(
        "--joints", "NAMES", "The joints in file order, with commas, or an order such as kinect-v2."
    ),
    "columns": _create_text_option(
        "--columns", "FIRST:EACH", "The first joint's x column, and the columns per joint."
    ),
    "rate": _create_text_option("--rate", "HZ", "Frames per second, in place of the file's clock."),
    "time_unit": _create_text_option("--time-unit", "UNIT", "s, ms, us, ticks, ns or frames."),
    "mirror": Annotated[bool | None, typer.Option("--mirror", help="Swap left and right.")],
    "clip": Annotated[
        int | None, typer.Option("--clip", metavar="NUMBER", help="Which video of Florence3D's one file.")
    ],
}

# The command declares `*, read_options: dict[str, Any]` and passes it to `read` or `read_dataset`.
add_read_options = add_option_group("read_options", READ_OPTIONS)
