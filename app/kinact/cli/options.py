"""The options of the commands that run recognition, one for each field of `RunConfig`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kinact.cli.output_options import OUTPUT_OPTIONS
from kinact.cli.read_options import READ_OPTIONS


def _validate_duration(seconds: float | None) -> float | None:
    if seconds is not None and not seconds >= 0:
        raise typer.BadParameter(f"{seconds} is not a number of seconds, 0 or more.")
    return seconds


SOURCE_HELP = "kinect, camera, camera:N, demo, osc://HOST:PORT, a recording, a video or a dataset directory."

SourceArgument = Annotated[str | None, typer.Argument(metavar="SOURCE", help=SOURCE_HELP)]
ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model", metavar="MODEL", help="A model file, or the name of a shipped model, such as controls."
    ),
]
DurationOption = Annotated[
    float | None,
    typer.Option("--duration", metavar="SECONDS", callback=_validate_duration, help="Stop after this long."),
]

RUN_OPTIONS: dict[str, Any] = {
    "config": Annotated[
        Path | None,
        typer.Option("--config", metavar="FILE.toml", help="Read options from a file. Flags override it."),
    ],
    "duration": DurationOption,
    "sensitivity": Annotated[
        float | None,
        typer.Option(
            "--sensitivity",
            metavar="0..1",
            help="0 fires only when sure, 1 readily. Default: the model's own.",
        ),
    ],
    "control": Annotated[
        str | None,
        typer.Option(
            "--control",
            metavar="POLICY",
            help="Whose gestures reach the outputs: everyone (the default), nearest or raise-hand.",
        ),
    ],
    "zone": Annotated[
        str | None,
        typer.Option(
            "--zone",
            metavar="LEFT:RIGHT,NEAR:FAR",
            help="Ignore people outside this area of the floor, in metres, such as -1:1,1.5:3.",
        ),
    ],
    **OUTPUT_OPTIONS,
    "diagnostic_log": Annotated[
        Path | None,
        typer.Option(
            "--diagnostic-log", metavar="FILE", help="Keep a rotating log of errors and tracebacks."
        ),
    ],
    **READ_OPTIONS,
}
WINDOW_OPTIONS: dict[str, Any] = {
    "snapshot": Annotated[
        Path | None,
        typer.Option("--snapshot", metavar="FILE.png", help="Save a picture of the window as it closes."),
    ],
    "fullscreen": Annotated[
        bool | None,
        typer.Option("--fullscreen/--no-fullscreen", help="Start in full screen.", show_default=False),
    ],
}
