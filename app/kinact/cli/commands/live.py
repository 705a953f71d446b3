"""`kinact live`: the window, or the terminal where no window can open."""

import logging
from typing import Annotated, Any

import typer

from kinact.cli.option_groups import add_option_group
from kinact.cli.options import RUN_OPTIONS, WINDOW_OPTIONS, ModelOption, SourceArgument
from kinact.errors import KinactError
lazy from kinact.gui.application import run_window
lazy from kinact.gui.display import select_window_platform
lazy from kinact.gui.window import LiveWindow
lazy from kinact.runtime.builder import open_sensor_thread
lazy from kinact.runtime.config import build_run_config
lazy from kinact.runtime.terminal import run_in_terminal

_logger = logging.getLogger(__name__)

KioskOption = Annotated[
    bool | None,
    typer.Option(
        "--kiosk/--no-kiosk",
        help="Run unattended: full screen, only what visitors need, and wait for a missing sensor.",
        show_default=False,
    ),
]


@add_option_group("flags", {"model": ModelOption, "kiosk": KioskOption, **WINDOW_OPTIONS, **RUN_OPTIONS})
def live(source: SourceArgument = None, *, flags: dict[str, Any]) -> None:
    """Name gestures in a window, as they happen.

    With no SOURCE it uses a Kinect if one delivers frames, and else the simulated performer.
    """
    config = build_run_config(flags, source)
    with open_sensor_thread(config) as thread:
        try:
            platform = select_window_platform(config)
        except KinactError as error:
            suffix = ", with no snapshot" if config.snapshot else ""
            _logger.warning("%s\nRunning in the terminal instead%s.", error, suffix)
            run_in_terminal(thread, config)
        else:
            run_window(
                lambda: LiveWindow(thread, config),
                duration=config.duration,
                snapshot=config.snapshot,
                platform=platform,
            )
