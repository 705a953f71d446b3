"""`kinact soak`: checks that an installation can be left running."""

from typing import Annotated

import typer

from kinact.cli.options import ModelOption
from kinact.errors import KinactError
from kinact.utils.console import show_progress
lazy from kinact.gui.display import get_display_error
lazy from kinact.gui.soak import soak_window
lazy from kinact.recognition.model import Model
lazy from kinact.runtime.soak import MIN_MINUTES, CheckResult, soak_stream
lazy from kinact.runtime.websocket_soak import soak_websocket
lazy from kinact.sources.thread import limit_blas_threads

DEFAULT_WEBSOCKET_MINUTES = 60


def soak(
    hours: Annotated[
        float, typer.Option(metavar="H", min=0, max=1e5, help="Stream time to recognise at full speed.")
    ] = 24,
    websocket_minutes: Annotated[
        int | None,
        typer.Option(
            metavar="M",
            min=0,
            help="Stream minutes to serve to WebSocket clients that come and go. Default: --hours, up to 60.",
        ),
    ] = None,
    window_minutes: Annotated[
        int, typer.Option(metavar="M", min=0, help="Real minutes of the live window, afterwards.")
    ] = 0,
    model: ModelOption = None,
) -> None:
    """Check that nothing grows, slows or drifts in a long run.

    One simulated person stays and gestures throughout, while five more come and go each minute.
    The exit status is 1 if any check fails.
    """
    stream_minutes = round(hours * 60)
    if websocket_minutes is None:
        websocket_minutes = min(stream_minutes, DEFAULT_WEBSOCKET_MINUTES)
    if min(filter(None, (stream_minutes, websocket_minutes, window_minutes)), default=0) < MIN_MINUTES:
        raise KinactError(f"A soak needs {MIN_MINUTES} minutes or more, such as --hours 0.05.")
    if window_minutes and (error_message := get_display_error()):
        raise KinactError(error_message)
    loaded_model, passed = Model.load(model), True
    for title, minutes, run_soak in (
        (f"{hours:g} hours of stream at full speed", stream_minutes, soak_stream),
        (f"{websocket_minutes} minutes of stream over the WebSocket", websocket_minutes, soak_websocket),
    ):
        if minutes:
            with show_progress("Minutes of stream") as report_progress, limit_blas_threads():
                results = run_soak(loaded_model, minutes, report_progress)
            passed &= _print_results(title, results)
    if window_minutes:
        passed &= _print_results(
            f"{window_minutes} minutes of the live window", soak_window(loaded_model, window_minutes)
        )
    if not passed:
        raise typer.Exit(1)


def _print_results(title: str, results: list[CheckResult]) -> bool:
    """Print the results, and return whether every check passed."""
    typer.echo(title)
    for result in results:
        typer.echo(f"  {'ok' if result.passed else 'FAILED':<7}{result.name}: {result.detail}")
    return all(result.passed for result in results)
