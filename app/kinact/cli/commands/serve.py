"""`kinact serve`: any source as a KinectV2-OSC sensor for other programs."""

import math
import time
from contextlib import closing, suppress
from typing import Annotated, Any

import typer

from kinact.cli import options
from kinact.cli.read_options import add_read_options
from kinact.utils.console import create_error_reporter, print_stderr
lazy from kinact.formats import get_warnings
lazy from kinact.sources import open_source
lazy from kinact.sources.osc.messages import KINECT_V2_OSC_PORT
lazy from kinact.sources.osc.sender import OscSender
lazy from kinact.sources.seekable import Seekable
lazy from kinact.utils.address import Address

READ_TIMEOUT_SECONDS = 0.1


@add_read_options
def serve(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=options.SOURCE_HELP)],
    to: Annotated[str, typer.Option(metavar="[HOST:]PORT", help="The receiver.")] = "127.0.0.1:12345",
    once: Annotated[bool, typer.Option("--once", help="Stop at the end instead of looping.")] = False,
    duration: options.DurationOption = None,
    *,
    read_options: dict[str, Any],
) -> None:
    """Send a source to other programs in KinectV2-OSC's format.

    Every body is sent in real time with 25 joints and its hand states. With `kinect` or `camera`, this
    forwards a sensor to another computer.
    """
    destination = Address.parse(to, KINECT_V2_OSC_PORT)
    with (
        closing(OscSender(destination)) as sender,
        open_source(source, **read_options) as frame_source,
        suppress(EOFError),
    ):
        if isinstance(frame_source, Seekable):
            frame_source.set_loop(not once)
            for warning in get_warnings(frame_source.playback.recording):
                print_stderr(warning)
        print_stderr(f"Serving {frame_source.name} to {destination} as KinectV2-OSC. Press Ctrl-C to stop.")
        deadline = time.perf_counter() + (math.inf if duration is None else duration)
        report_error = create_error_reporter()
        while time.perf_counter() < deadline:
            if frame := frame_source.read(READ_TIMEOUT_SECONDS):
                sender.send(frame, frame_source.discontinuity_count)
            report_error(frame_source.error_message or sender.error_message)
