"""Construction of a recognition pipeline from a `RunConfig`."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from kinact.errors import KinactError
from kinact.formats import get_warnings
from kinact.outputs.output import Output
from kinact.outputs.registry import open_outputs
from kinact.recognition.active_user import ActiveUserSelector
from kinact.recognition.recognizer import Recognizer
from kinact.runtime.config import RunConfig
from kinact.runtime.diagnostics import get_default_log_path, log_to_file
from kinact.skeleton import Recording
from kinact.sources.registry import is_sensor_name, open_default_source, open_source
from kinact.sources.seekable import Seekable
from kinact.sources.source import Source
from kinact.sources.thread import SensorThread
from kinact.sources.waiting import WaitingSource
from kinact.utils.console import print_stderr

_logger = logging.getLogger(__name__)

type RecognitionThread = SensorThread[Recognizer]


@contextmanager
def open_pipeline(config: RunConfig) -> Iterator[tuple[Recognizer, list[Output]]]:
    """Start the diagnostic log, load the model and open the outputs; close them on exit.

    Parameters
    ----------
    config
        The settings of the run.
    """
    with ExitStack() as stack:
        if config.diagnostic_log or config.kiosk:
            stack.enter_context(log_to_file(config.diagnostic_log or get_default_log_path()))
            _logger.info("Started with %s", config)
        recognizer = Recognizer.load(config.model)
        if config.sensitivity is not None:
            recognizer.sensitivity = config.sensitivity
        yield recognizer, stack.enter_context(open_outputs(config, recognizer.labels))


@contextmanager
def open_sensor_thread(config: RunConfig) -> Iterator[RecognitionThread]:
    """Yield a sensor thread that is ready to start, and stop it on exit.

    Parameters
    ----------
    config
        The settings of the run.

    Raises
    ------
    KinactError
        On exit, if an output failed during the run.
    """
    if config.source is None and config.keys and not config.kiosk:
        # As the fallback for a missing Kinect, the simulated performer would type into the user's programs.
        raise KinactError(
            "--keys needs its source named. Add `kinect` or `camera`, or `demo` to try the keys."
        )
    with open_pipeline(config) as (recognizer, outputs):
        source, standby_source = _open_sources(config, recognizer.labels)
        thread = SensorThread(
            source, recognizer, outputs, selector=ActiveUserSelector(*config.parse_control())
        )
        try:
            if standby_source is not None:
                thread.set_standby_source(standby_source)
            if config.sensitivity is not None:
                thread.set_sensitivity(config.sensitivity)
            yield thread
        finally:
            thread.stop()
        if names := thread.failed_listener_names:
            raise KinactError(f"Not every gesture was delivered. Failed outputs: {'; '.join(names)}.")


def print_reader_warnings(recording: Recording, name: str) -> None:
    """Print what the reader repaired or dropped in `recording`, each line prefixed with `name`."""
    for warning in get_warnings(recording):
        print_stderr(f"{name}: {warning}")


def _open_sources(config: RunConfig, labels: Sequence[str]) -> tuple[Source, Source | None]:
    """Return the initial source, and the source that replaces it on delivering a frame."""
    name = config.source or "kinect"
    if config.kiosk and is_sensor_name(name):
        return WaitingSource(name, partial(open_source, name)), None
    if config.source is not None:
        source = open_source(config.source, labels=labels, **config.read_options)
        if isinstance(source, Seekable):
            print_reader_warnings(source.playback.recording, source.playback.title)
        return source, None
    source, standby_source = open_default_source(labels)
    if source.simulated:
        print_stderr(
            "No Kinect is delivering frames, so this is the simulated performer. `camera` names a webcam."
        )
    return source, standby_source
