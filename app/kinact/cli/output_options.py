"""One option for each field of `OutputConfig`."""

from pathlib import Path
from typing import Annotated, Any

import typer

OUTPUT_OPTIONS: dict[str, Any] = {
    "osc": Annotated[
        str | None, typer.Option("--osc", metavar="[HOST:]PORT", help="Send gestures there as OSC.")
    ],
    "osc_confidences": Annotated[
        bool | None,
        typer.Option("--osc-confidences", help="With --osc, also send every frame's confidences."),
    ],
    "wekinator": Annotated[
        bool | None,
        typer.Option("--wekinator", help="Send OSC as Wekinator does, to port 12000 or to --osc."),
    ],
    "log": Annotated[
        Path | None, typer.Option("--log", metavar="FILE", help="Append gestures as JSON Lines.")
    ],
    "keys": Annotated[
        Path | None,
        typer.Option("--keys", metavar="FILE", help="Press keys, from lines such as: push-right,right"),
    ],
    "websocket": Annotated[
        str | None,
        typer.Option(
            "--websocket",
            metavar="[HOST:]PORT",
            help="Serve skeletons and gestures, and an example web page.",
        ),
    ],
    "websocket_origin": Annotated[
        list[str] | None,
        typer.Option(
            "--websocket-origin", metavar="ORIGIN", help="Also accept pages from this site. Repeatable."
        ),
    ],
    "summary": Annotated[
        Path | None,
        typer.Option(
            "--summary", metavar="FILE", help="At exit, write sets, repetitions and holds as .csv or .html."
        ),
    ],
}
