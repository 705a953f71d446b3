"""Collection of repetitions from readings, in bounded memory."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime
from threading import Lock
from typing import NamedTuple

import numpy as np

from kinact.events import GesturePhase, GestureUpdate, Origin, Reading
from kinact.outputs.output import Output, get_end_time
from kinact.outputs.summary.angles import AngleRange, Joint, compute_angle_ranges, select_main_joints
from kinact.outputs.summary.onset import find_movement_onset
from kinact.outputs.summary.sets import ExerciseSet, Repetition, Summary
from kinact.skeleton import Frame

MAX_REPETITIONS = 5000
SET_GAP_SECONDS = 8.0  # a longer pause between two repetitions starts a new set
MARGIN_SECONDS = 0.3  # angles are measured this far outside a span, whose bounds are estimates
MAX_HOLD_SPAN_EXCESS_SECONDS = 0.5  # a span that exceeds its hold by less omits the movement into the pose
HISTORY_SECONDS = 15.0  # frames retained before the start of the earliest open gesture
MAX_HISTORY_FRAMES = 4000


@dataclass(slots=True, eq=False)
class _SetState:
    number: int
    label: str
    body: int
    origin: Origin
    last_end: float = 0.0
    repetition_count: int = 0


class _Record(NamedTuple):
    set_state: _SetState
    number: int
    update: GestureUpdate
    timestamp: datetime
    ranges: dict[Joint, AngleRange]


class SummaryCollector(Output):
    """Groups completed gestures into sets and measures them. Every method is thread-safe.

    Parameters
    ----------
    capacity
        Number of repetitions to retain. Older ones are counted in `Summary.omitted_count`.
    """

    name = "The summary"
    continuous = True

    def __init__(self, capacity: int = MAX_REPETITIONS) -> None:
        self._lock = Lock()
        self._frames: deque[Frame] = deque()
        self._start_times: dict[tuple[int, str], float] = {}  # of the open gestures
        self._latest_sets: dict[tuple[int, str], _SetState] = {}
        self._records: deque[_Record] = deque(maxlen=capacity)
        self._set_count = self._omitted_count = 0

    @property
    def repetition_count(self) -> int:
        """Number of repetitions that are retained."""
        return len(self._records)

    def send(self, reading: Reading) -> None:
        """Retain the frame of `reading`, and record the gestures that it finishes."""
        frame = reading.frame
        with self._lock:
            last = self._frames[-1] if self._frames else frame
            if reading.is_discontinuity or frame.time < last.time or frame.layout != last.layout:
                self._frames.clear()
                self._start_times.clear()
                self._latest_sets.clear()
            if not self._frames or frame.time > last.time:
                self._frames.append(frame)
            for update in reading.updates:
                self._start_times[update.body, update.label] = update.start
                if update.phase == GesturePhase.END:
                    del self._start_times[update.body, update.label]
                    if update.completed:
                        self._record_repetition(update, reading)
            self._trim_history(frame.time)

    def reset(self) -> None:
        """Discard every set, and number the next one 1."""
        with self._lock:
            self._records.clear()
            self._latest_sets.clear()
            self._set_count = self._omitted_count = 0

    def discard_repetitions(self) -> None:
        """Discard the retained repetitions, but continue the numbering of sets and repetitions."""
        with self._lock:
            self._records.clear()

    def get_summary(self) -> Summary:
        """Return the retained repetitions, grouped into sets."""
        with self._lock:
            records, omitted_count = list(self._records), self._omitted_count
        records_by_set: dict[_SetState, list[_Record]] = {}
        for record in records:
            records_by_set.setdefault(record.set_state, []).append(record)
        return Summary(tuple(_build_set(*item) for item in records_by_set.items()), omitted_count)

    def _trim_history(self, time: float) -> None:
        earliest_time = min(self._start_times.values(), default=time) - HISTORY_SECONDS
        while len(self._frames) > 1 and self._frames[0].time < earliest_time:
            self._frames.popleft()
        if len(self._frames) > MAX_HISTORY_FRAMES:
            # Only a long hold gets here; its movement is at both ends.
            del self._frames[MAX_HISTORY_FRAMES * 3 // 4]

    def _record_repetition(self, update: GestureUpdate, reading: Reading) -> None:
        body, origin = reading.original_ids.get(update.body, update.body), reading.origin
        key, end = (body, update.label), get_end_time(update)
        state = self._latest_sets.pop(key, None)
        if state is None or state.origin != origin or update.start - state.last_end > SET_GAP_SECONDS:
            self._set_count += 1
            state = _SetState(self._set_count, update.label, body, origin)
        state.last_end = end
        state.repetition_count += 1
        earliest_end = min([update.start, *self._start_times.values()]) - SET_GAP_SECONDS - HISTORY_SECONDS
        self._latest_sets = {
            other_key: other
            for other_key, other in self._latest_sets.items()
            if other.last_end >= earliest_end
        } | {key: state}
        start = update.start
        if update.hold_seconds > max(0.0, end - start - MAX_HOLD_SPAN_EXCESS_SECONDS):
            start = find_movement_onset(self._frames, update.body, start)
        ranges = self._measure_angles(update.body, start - MARGIN_SECONDS, end + MARGIN_SECONDS)
        self._omitted_count += len(self._records) == self._records.maxlen
        self._records.append(
            _Record(state, state.repetition_count, update, datetime.now().astimezone(), ranges)
        )

    def _measure_angles(self, body: int, start: float, end: float) -> dict[Joint, AngleRange]:
        frames = [frame for frame in self._frames if start <= frame.time <= end and body in frame.bodies]
        return compute_angle_ranges(
            self._frames[-1].layout,
            np.array([frame.time for frame in frames]),
            np.array([frame.positions[frame.bodies.index(body)] for frame in frames]),
            np.array([frame.states[frame.bodies.index(body)] for frame in frames]),
        )


def _build_set(state: _SetState, records: list[_Record]) -> ExerciseSet:
    joints = select_main_joints([record.ranges for record in records])
    repetitions = (
        Repetition(
            record.number,
            record.update.start,
            get_end_time(record.update),
            record.update.hold_seconds,
            record.timestamp,
            joint,
            None if joint is None else record.ranges[joint],
        )
        for record, joint in zip(records, joints, strict=True)
    )
    return ExerciseSet(state.number, state.label, state.body, state.origin, tuple(repetitions))
