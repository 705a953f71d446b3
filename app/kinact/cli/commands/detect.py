"""`kinact detect`: gestures as JSON Lines, with no window."""

from typing import Annotated, Any

import typer

from kinact.cli.option_groups import add_option_group
from kinact.cli.options import RUN_OPTIONS, SOURCE_HELP, ModelOption
lazy from kinact.runtime.builder import open_pipeline
lazy from kinact.runtime.config import build_run_config
lazy from kinact.runtime.detection import BatchDetector
lazy from kinact.sources.thread import limit_blas_threads

SpansOption = Annotated[
    bool | None, typer.Option("--spans", help="Print each finished gesture, with its start, end and count.")
]


@add_option_group("flags", {"model": ModelOption, "spans": SpansOption, **RUN_OPTIONS})
def detect(
    sources: Annotated[list[str] | None, typer.Argument(metavar="SOURCE...", help=SOURCE_HELP)] = None,
    *,
    flags: dict[str, Any],
) -> None:
    """Print each gesture as a line of JSON.

    Recordings, datasets and the demo run once through, at full speed. Sensors run until Ctrl-C.
    --duration counts for each source. One that cannot be read is reported, and the rest still run.
    """
    config = build_run_config(flags)
    if not (sources := sources or ([config.source] if config.source else [])):
        raise typer.BadParameter("name at least one, such as demo.", param_hint="SOURCE")
    with open_pipeline(config) as (recognizer, outputs), limit_blas_threads():
        succeeded = BatchDetector(recognizer, outputs, config).run(sources)
    if not succeeded:
        raise typer.Exit(1)
