"""Soak tests: checks that memory, cost and results stay constant over a long run."""

import gc
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import median

import numpy as np
import psutil

from kinact.errors import KinactError
from kinact.events import Event, Reading
from kinact.recognition.model import Model
from kinact.recognition.recognizer import Recognizer
from kinact.runtime.crowd import FRAMES_PER_MINUTE, RESIDENT_BODY, Crowd
from kinact.utils.arrays import FloatArray
from kinact.utils.console import ProgressCallback

MIN_MINUTES = 3  # one to warm up, and a first and a last to compare
MAX_MEMORY_GROWTH = 0.05
MAX_COST_GROWTH = 0.25
MAX_EXTRA_MINUTES = 20  # other programs raise the cost for a while, whereas real growth persists
MAX_SCORE_ERROR = 1e-4
SCORE_CHECK_MINUTES = 60


@dataclass(frozen=True)
class CheckResult:
    """The outcome of one check.

    Parameters
    ----------
    name
        What was checked.
    passed
        Whether the check passed.
    detail
        The measured values.
    """

    name: str
    passed: bool
    detail: str


class SoakMonitor:
    """Records the memory, the processor time and the resident's events of each minute of a `Crowd`."""

    def __init__(self) -> None:
        self.megabytes: list[float] = []
        self.frame_milliseconds: list[float] = []
        self._differing_minute_count = 0
        self._expected_events: list[tuple[str, int]] = []
        self._events: list[tuple[str, int]] = []
        self._minute_start_time = time.process_time()
        self._frame_count = 0

    def __call__(self, reading: Reading) -> None:
        """Record the events of `reading`, as a listener of a sensor thread."""
        self.record_frame(reading.events)

    @property
    def minute_count(self) -> int:
        """The number of complete minutes so far."""
        return len(self.megabytes)

    def iter_minutes(self, minutes: int, report_progress: ProgressCallback) -> Iterator[int]:
        """Yield the index of each minute to record, and of further ones while the frame cost is too high.

        Parameters
        ----------
        minutes
            The minimum number of minutes.
        report_progress
            Called after each minute.
        """
        for minute in range(minutes + MAX_EXTRA_MINUTES):
            if minute >= minutes and (minute < MIN_MINUTES or self._check_frame_cost().passed):
                return
            yield minute
            report_progress(minute + 1, max(minutes, minute + 1))

    def record_frame(self, events: Iterable[Event]) -> None:
        """Record the `events` of the crowd's next frame."""
        frame_index = self._frame_count % FRAMES_PER_MINUTE
        self._events += [(event.label, frame_index) for event in events if event.body == RESIDENT_BODY]
        self._frame_count += 1
        if frame_index == FRAMES_PER_MINUTE - 1:
            self._end_minute()

    def run_checks(self) -> list[CheckResult]:
        """Compare the last tenth of the run with the tenth after the warm-up."""
        if self.minute_count < MIN_MINUTES:
            raise KinactError(
                f"The soak ended after {self.minute_count} minutes. It needs {MIN_MINUTES} to compare."
            )
        early_memory, late_memory = self.megabytes[self._warm_up_minutes - 1], self.megabytes[-1]
        later_minute_count = self.minute_count - 1
        return [
            CheckResult(
                "Memory",
                late_memory < early_memory * (1 + MAX_MEMORY_GROWTH),
                f"{early_memory:.1f} MB after warm-up, {late_memory:.1f} MB at the end "
                f"({late_memory / early_memory - 1:+.1%})",
            ),
            self._check_frame_cost(),
            CheckResult(
                "Events",
                bool(self._expected_events) and not self._differing_minute_count,
                f"the first minute's {len(self._expected_events)} recurred, on the same frames, "
                f"in {later_minute_count - self._differing_minute_count} of {later_minute_count} minutes",
            ),
        ]

    @property
    def _warm_up_minutes(self) -> int:
        return max(self.minute_count // 10, 1)

    def _check_frame_cost(self) -> CheckResult:
        tenth = self._warm_up_minutes
        early_cost = median(self.frame_milliseconds[tenth : 2 * tenth])
        late_cost = median(self.frame_milliseconds[-tenth:])
        return CheckResult(
            "Frame cost",
            late_cost < early_cost * (1 + MAX_COST_GROWTH),
            f"{early_cost:.3f} ms of processor time after warm-up, {late_cost:.3f} ms at the end",
        )

    def _end_minute(self) -> None:
        now = time.process_time()
        gc.collect()  # closed connections are cyclic garbage, which would count as growth
        if not self.minute_count:
            self._expected_events = self._events
        self._differing_minute_count += self._events != self._expected_events
        self.megabytes.append(psutil.Process().memory_info().rss / 2**20)
        self.frame_milliseconds.append(1000 * (now - self._minute_start_time) / FRAMES_PER_MINUTE)
        self._minute_start_time, self._events = time.process_time(), []


def soak_stream(model: Model, minutes: int, report_progress: ProgressCallback) -> list[CheckResult]:
    """Push the crowd through one recognizer at full speed, and return the results of the checks.

    Parameters
    ----------
    model
        The model to run.
    minutes
        The length of the stream.
    report_progress
        Called after each minute.
    """
    recognizer, crowd = Recognizer(model), Crowd(labels=model.labels)
    expected_scores = _compute_expected_scores(model, crowd)
    scores = np.empty_like(expected_scores)
    monitor = SoakMonitor()
    checked_minutes, max_error = min(minutes - 1, SCORE_CHECK_MINUTES), 0.0
    for minute in monitor.iter_minutes(minutes, report_progress):
        for index in range(FRAMES_PER_MINUTE):
            monitor.record_frame(recognizer.push(crowd.get_frame(minute * FRAMES_PER_MINUTE + index)))
            scores[index] = recognizer.confidences()[RESIDENT_BODY]
        # Computed in place and in every minute, so that the check adds no time or memory near the end.
        error = np.abs(np.subtract(scores, expected_scores, out=scores), out=scores).max()
        if minute >= minutes - checked_minutes:
            max_error = float(np.maximum(max_error, error))
    checked_minutes += monitor.minute_count - minutes
    detail = f"the last {checked_minutes} minutes differ from a new recognizer's by at most {max_error:.1e}"
    return [*monitor.run_checks(), CheckResult("Scores", max_error < MAX_SCORE_ERROR, detail)]


def _compute_expected_scores(model: Model, crowd: Crowd) -> FloatArray:
    """Return the resident's scores at each frame of any minute but the first, (frames, labels)."""
    recognizer, scores = Recognizer(model), []
    for index in range(2 * FRAMES_PER_MINUTE):
        recognizer.push(crowd.get_frame(index))
        scores.append(recognizer.confidences()[RESIDENT_BODY])
    return np.array(scores[FRAMES_PER_MINUTE:])
