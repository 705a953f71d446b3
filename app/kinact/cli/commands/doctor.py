"""`kinact doctor`: checks of the sensors, the display and the model, with a remedy for each failure."""

import platform
import sys
from collections.abc import Callable
from typing import NamedTuple

import typer
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from kinact.cli import options
from kinact.errors import KinactError
lazy from kinact.formats.video import describe_weights, find_missing_extra_message
lazy from kinact.gui.display import get_display_error
lazy from kinact.recognition.model import Model
lazy from kinact.sources.camera import list_cameras
lazy from kinact.sources.kinect import diagnostics
lazy from kinact.sources.kinect.workarounds import WINDOWS_REQUIRED_MESSAGE, load_pykinect2

STATUS_STYLES = frozendict({"ok": "green", "FAIL": "red", "warn": "yellow", "skip": "dim"})
UNWRAPPED_WIDTH = 1000  # for redirected output, in which commands and URLs stay on one line


class CheckResult(NamedTuple):
    """One row of the report. `status` is a key of `STATUS_STYLES`."""

    status: str
    name: str
    detail: str


def doctor(model: options.ModelOption = None) -> None:
    """Check the Kinect's runtime, driver and frames, the cameras, the display and the model.

    A working Kinect is observed for ten seconds. The exit status is 1 if any check fails.
    """
    kinect_results = _check_kinect()
    camera_result = _run_check("camera", _check_cameras, failure_status="skip")
    other_results = [_run_check("display", _check_display), _run_check("model", lambda: _check_model(model))]
    _print_table([*kinect_results, camera_result, *other_results])
    if _has_failure(kinect_results) and not _has_failure(other_results):
        command = "kinact live camera" if camera_result.status == "ok" else "kinact live demo"
        typer.echo(f"\nWebcams, the demo, recordings, datasets and OSC work without a Kinect. Try: {command}")
    if _has_failure(kinect_results + other_results):
        raise typer.Exit(1)


def _has_failure(results: list[CheckResult]) -> bool:
    return any(result.status == "FAIL" for result in results)


def _run_check(name: str, check: Callable[[], str], failure_status: str = "FAIL") -> CheckResult:
    try:
        return CheckResult("ok", name, check())
    except KinactError as error:
        return CheckResult(failure_status, name, str(error))


def _print_table(results: list[CheckResult]) -> None:
    table = Table(box=None, show_header=False, pad_edge=False)
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for status, name, detail in results:
        table.add_row(Text(status, STATUS_STYLES[status]), name, Text(detail))
    console = Console(width=None if sys.stdout.isatty() else UNWRAPPED_WIDTH)
    with console.capture() as capture:
        console.print(table)
    typer.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))


def _check_kinect() -> list[CheckResult]:
    """Run the Kinect's checks up to the first failure. Registry findings only warn, since frames decide."""
    results: list[CheckResult] = []
    for name, check, failure_status in (
        ("platform", _check_platform, "FAIL"),
        ("runtime", _check_runtime, "FAIL"),
        ("driver", diagnostics.check_driver, "warn"),
        ("microphone", diagnostics.check_microphone_access, "warn"),
        ("sensor", diagnostics.check_frames, "FAIL"),
    ):
        if _has_failure(results):
            results.append(CheckResult("skip", name, "Requires the failed check above."))
        else:
            results.append(_run_check(name, check, failure_status))
    return results


def _check_platform() -> str:
    description = f"{platform.system()}, Python {platform.python_version()}."
    if platform.system() != "Windows":
        raise KinactError(f"{description}\n{WINDOWS_REQUIRED_MESSAGE}")
    if sys.maxsize < 2**32:
        raise KinactError(f"{description} This Python is 32-bit. Install 64-bit Python, and Kinact in it.")
    return description


def _check_runtime() -> str:
    load_pykinect2()
    return "pykinect2 and Kinect20.dll load."


def _check_cameras() -> str:
    if message := find_missing_extra_message():
        raise KinactError(message)
    if not (cameras := list_cameras()):
        raise KinactError("No camera was found.")
    return "\n".join(
        [*(f"{camera.source_name}  {camera.description}" for camera in cameras), describe_weights()]
    )


def _check_display() -> str:
    if message := get_display_error():
        raise KinactError(message)
    return "The window can open."


def _check_model(name: str | None) -> str:
    return f"{name or 'The default model'} recognises {', '.join(Model.load(name).labels)}."
