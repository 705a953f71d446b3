"""`kinact record`: open the Teach window on a library, and leave its model up to date."""

from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from kinact.cli.option_groups import add_option_group
from kinact.cli.options import RUN_OPTIONS, WINDOW_OPTIONS, SourceArgument
from kinact.errors import KinactError
from kinact.utils.console import print_stderr
lazy from kinact.gui.application import run_window
lazy from kinact.gui.display import select_window_platform
lazy from kinact.runtime.builder import open_sensor_thread
lazy from kinact.runtime.config import build_run_config
lazy from kinact.sources.registry import is_named_source
lazy from kinact_recorder.gui.window import TeachWindow
lazy from kinact_recorder.library.library import Library
lazy from kinact_recorder.training.trainer import Trainer

TRAINING_TIMEOUT_SECONDS = 120.0  # after the window has closed


@add_option_group("flags", WINDOW_OPTIONS | RUN_OPTIONS)
def record(
    directory: Annotated[
        Path, typer.Argument(metavar="LIBRARY", help="A new or existing directory for the takes.")
    ],
    source: SourceArgument = None,
    *,
    flags: dict[str, Any],
) -> None:
    """Teach your own gestures: record, train and try them in one window.

    The model is saved as LIBRARY/model.joblib. With no SOURCE and no Kinect, the simulated performer acts.
    """
    config = build_run_config(flags, source)
    is_source = is_named_source(str(directory)) or directory.parts[:1] == ("osc:",)
    if config.source is None and is_source and not directory.exists():
        raise KinactError("Give a directory for the takes before the source: kinact record my-gestures demo")
    try:
        platform = select_window_platform(config)
    except KinactError as error:
        raise KinactError(f"{error}\nRecording needs the window. `kinact train` does not.") from error
    library = Library(directory.expanduser())
    latest = library.model_file.find_latest() if library.labels else None
    initial_state = library.gestures, library.settings
    # The previous model is used until training ends.
    config = replace(
        config,
        model=str(latest[0].absolute()) if latest else library.settings.shipped_model,
        sensitivity=library.settings.sensitivity if config.sensitivity is None else config.sensitivity,
    )
    with closing(Trainer(library.directory)) as trainer:
        with open_sensor_thread(config) as thread:
            run_window(
                lambda: TeachWindow(thread, library, trainer, config),
                duration=config.duration,
                snapshot=config.snapshot,
                platform=platform,
            )
        is_unchanged = library.gestures is initial_state[0] and library.settings == initial_state[1]
        if not (is_unchanged and latest and _is_newer(latest[0], library.store.labels_path)):
            _finish_training(trainer, library)


def _is_newer(path: Path, other: Path) -> bool:
    return path.exists() and other.exists() and path.stat().st_mtime_ns > other.stat().st_mtime_ns


def _finish_training(trainer: Trainer, library: Library) -> None:
    with suppress(KeyboardInterrupt):
        if not trainer.wait(1.0):
            print_stderr("Finishing the training. Press Ctrl-C to skip it.")
            trainer.wait(TRAINING_TIMEOUT_SECONDS)
    result = trainer.save_result
    if result is None and library.labels:
        print_stderr(
            f"{library.model_file.path} may not match the takes. Open the library again to train it."
        )
    if result is not None and result.message:
        print_stderr(result.message)
    if result is not None and library.labels:
        print_stderr(
            f'Use your gestures with: kinact live --model "{result.path or library.model_file.path}"'
        )
