"""The work of `kinact detect`: stored sources at full speed, and sensors as they deliver."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from kinact.errors import format_error
from kinact.events import ControlPolicy, Event, GestureUpdate, Origin, Reading
from kinact.formats import Dataset
from kinact.outputs.output import Output
from kinact.recognition.active_user import ActiveUserSelector
from kinact.recognition.recognizer import Recognizer
from kinact.runtime.builder import print_reader_warnings
from kinact.runtime.config import RunConfig
from kinact.runtime.terminal import ConsoleOutput, run_until_end
from kinact.skeleton import Recording
from kinact.sources import open_source
from kinact.sources.readings import ReadingBuilder
from kinact.sources.seekable import Seekable
from kinact.sources.source import Source
from kinact.sources.thread import SensorThread
from kinact.utils.console import print_stderr, track_progress
from kinact.utils.signals import defer_interrupt

_logger = logging.getLogger(__name__)


class BatchDetector:
    """Runs one recognizer over several sources in turn.

    Parameters
    ----------
    recognizer
        Reset for each recording.
    outputs
        The outputs besides standard output.
    config
        The settings of the run.
    """

    def __init__(self, recognizer: Recognizer, outputs: Sequence[Output], config: RunConfig) -> None:
        self._recognizer, self._config, self._outputs = recognizer, config, outputs
        self._console = ConsoleOutput(is_only_output=not outputs, spans=config.spans)
        self._max_seconds = math.inf if config.duration is None else config.duration
        policy, zone = config.parse_control()
        self._needs_every_frame = (
            policy != ControlPolicy.EVERYONE
            or zone is not None
            or any(output.continuous for output in outputs)
        )
        self._selector = ActiveUserSelector(policy, zone)
        self._builder = ReadingBuilder()
        self._reported_errors: set[str] = set()
        self._has_failed = False

    def run(self, source_names: Sequence[str]) -> bool:
        """Process the sources, and return whether all of them and all outputs worked.

        Parameters
        ----------
        source_names
            Sensor names or paths. An error in one is reported, and the others still run.
        """
        try:
            for name in source_names:
                if not self._console.ends_run:
                    self._process_source(name)
        finally:
            self._end_open_gestures()
        return not self._has_failed

    def _process_source(self, name: str) -> None:
        self._console.source_name = name
        try:
            source = open_source(name, labels=self._recognizer.labels, **self._config.read_options)
        except Exception as error:
            self._report_error(format_error(f"Opening {name}", error))
            return
        with source:
            if not isinstance(source, Seekable):
                self._process_sensor(source)
            elif source.dataset is not None:
                self._process_dataset(source.dataset, name)
            else:
                self._process_recording(source.playback.recording, Origin(name), self._max_seconds)

    def _process_sensor(self, source: Source) -> None:
        thread = SensorThread(source, self._recognizer, self._outputs, selector=self._selector)
        run_until_end(thread, self._console, self._config.duration)
        self._has_failed |= bool(thread.failed_listener_names)
        if not thread.snapshot.frame_count:
            self._report_error(
                f"No frames came from {source.name}. Run `kinact doctor`, or check the sender."
            )

    def _process_dataset(self, dataset: Dataset, name: str) -> None:
        for note in dataset.notes:
            print_stderr(f"{name}: {note}")
        for item_name, reason in dataset.skipped:
            print_stderr(f"Skipped {item_name}: {reason}")
        remaining_seconds = self._max_seconds
        for item in track_progress(dataset.items, name, len(dataset.items)):
            try:
                recording = item.load()
            except Exception as error:
                self._report_error(f"Skipped {item.name}. {format_error('Reading', error)}")
                continue
            self._process_recording(recording, Origin(name, item.name), remaining_seconds)
            remaining_seconds -= recording.duration
            if remaining_seconds <= 0 or self._console.ends_run:
                return

    def _process_recording(self, recording: Recording, origin: Origin, max_seconds: float) -> None:
        print_reader_warnings(recording, origin.item or origin.source)
        if recording.duration > max_seconds:
            recording = recording.between(-math.inf, max_seconds)
        is_ordered = bool((np.diff(recording.times) >= 0).all())
        # Counts continue across a new tracking id, which only the selector detects.
        needs_id_changes = (self._config.spans or bool(self._outputs)) and len(recording.bodies) > 1
        needs_every_frame = self._needs_every_frame or needs_id_changes or not is_ordered
        self._builder.selector = self._selector if needs_every_frame else None
        iter_readings = self._iter_all_readings if needs_every_frame else self._iter_gesture_readings
        with defer_interrupt() as is_interrupted:  # so that each reading reaches all outputs or none
            for reading in iter_readings(recording, origin):
                self._send_reading(reading)
                if is_interrupted():
                    break
            self._end_open_gestures()

    def _iter_all_readings(self, recording: Recording, origin: Origin) -> Iterator[Reading]:
        recognizer = self._recognizer
        recognizer.reset()
        for index, frame in enumerate(recording):
            events = recognizer.push(frame)
            yield self._builder.build(
                origin,
                frame,
                recognizer.labels,
                events,
                recognizer.updates,
                recognizer.confidences(),
                is_discontinuity=index == 0,
            )

    def _iter_gesture_readings(self, recording: Recording, origin: Origin) -> Iterator[Reading]:
        """Recognise the recording as one batch, and yield only the frames that have events or updates."""
        events: defaultdict[float, list[Event]] = defaultdict(list)
        updates: defaultdict[float, list[GestureUpdate]] = defaultdict(list)
        for event in self._recognizer.run(recording):
            events[event.time].append(event)
        for update in self._recognizer.updates:
            updates[update.time].append(update)
        times = sorted(events.keys() | updates.keys())
        frame_indices = recording.times[:-1].searchsorted(times).tolist()
        for time, index, step in zip(times, frame_indices, np.diff(times, prepend=0).tolist(), strict=True):
            yield self._builder.build(
                origin,
                recording.frame(index),
                self._recognizer.labels,
                events[time],
                updates[time],
                is_discontinuity=time == times[0],
                step_seconds=step,
            )

    def _end_open_gestures(self) -> None:
        if reading := self._builder.end_open_gestures():
            self._send_reading(reading)

    def _send_reading(self, reading: Reading) -> None:
        for output in (self._console, *self._outputs):
            try:
                output.send(reading)
            except Exception as error:
                self._report_error(format_error(output.name, error))

    def _report_error(self, message: str) -> None:
        self._has_failed = True
        if message not in self._reported_errors:
            self._reported_errors.add(message)
            _logger.error("%s", message)
