"""Recovery of capture times from arrival times, for frames that the network delivers in bursts."""

import math
from collections import deque
from typing import NamedTuple

from kinact.sources.osc.poses import ReceivedPose
from kinact.sources.source import FRAME_SECONDS

LATE_PERIODS = 1.4  # a frame that follows a longer interval may be the first of a burst
BURST_PAUSE_PERIODS = 0.75  # a pause this long ends a burst
MAX_BURST_SECONDS = 0.25  # from the arrival of a burst's first frame to its last
MAX_STEP_PERIODS = 1.25  # between the frames of a burst; a longer interval contains a gap in the capture
MIN_BURST_FRAMES = 3
MIN_STEP_SECONDS = 1e-4
MAX_CLOCK_ERROR_SECONDS = 1.0  # a timestamp that advances this much more than the arrival time is ignored
PERIOD_WINDOW_FRAMES = 60


class TimedPoses(NamedTuple):
    """The poses of one frame, and its time in seconds since the first frame."""

    time: float
    poses: list[ReceivedPose]


class FrameTimer:
    """Times punctual frames by their arrival, and spreads a burst over the interval that preceded it.

    A sender's own timestamps take precedence.
    """

    def __init__(self) -> None:
        self._pending: list[list[ReceivedPose]] = []
        self._intervals: deque[float] = deque(maxlen=PERIOD_WINDOW_FRAMES)
        self._time: float | None = None  # of the last timed frame, like the next two
        self._arrival = 0.0
        self._timestamp: float | None = None
        self._is_idle = True
        self._gap_seconds = 0.0  # after the last timed frame

    @property
    def deadline(self) -> float:
        """The receiver's time from which `release_frames` returns the pending frames."""
        if not self._pending:
            return math.inf
        first, last = _get_arrival(self._pending[0]), _get_arrival(self._pending[-1])
        period = self._estimate_period()
        if not self._is_idle and first - self._arrival <= LATE_PERIODS * period:
            return first
        return min(last + BURST_PAUSE_PERIODS * min(period, FRAME_SECONDS), first + MAX_BURST_SECONDS)

    def add_frame(self, poses: list[ReceivedPose]) -> None:
        """Queue the frame that consists of `poses`."""
        self._pending.append(poses)

    def release_frames(self, now: float) -> list[TimedPoses]:
        """Return the pending frames with their times, unless a burst may be under way at `now` seconds."""
        if now < self.deadline:
            return []
        frames, self._pending = self._pending, []
        arrival = max(_get_arrival(frames[-1]), self._arrival)
        first_step, step = self._compute_steps(arrival - self._arrival, len(frames))
        self._arrival, self._is_idle = arrival, False
        return [
            TimedPoses(self._advance_time(step if index else first_step, poses[0].timestamp), poses)
            for index, poses in enumerate(frames)
        ]

    def time_empty_frame(self, now: float) -> float:
        """Return the time of a frame without bodies, when the receiver's clock is at `now` seconds."""
        step = now - self._arrival + self._gap_seconds
        self._arrival, self._is_idle, self._gap_seconds = now, True, 0.0
        return self._advance_time(step, None)

    def _compute_steps(self, interval: float, frame_count: int) -> tuple[float, float]:
        """Return the time step to the first of `frame_count` frames, and between them, to fill `interval`."""
        period, step = self._estimate_period(), interval / frame_count
        if self._is_idle:
            return period, period
        is_period_known = len(self._intervals) >= PERIOD_WINDOW_FRAMES // 2
        self._intervals.extend([step] * frame_count)
        previous_gap, self._gap_seconds = self._gap_seconds, 0.0
        if not is_period_known or interval <= (MAX_STEP_PERIODS * frame_count + 1) * period:
            return previous_gap + step, step
        gap = interval - period * frame_count
        if frame_count < MIN_BURST_FRAMES:  # the body has returned
            return previous_gap + gap + period, period
        self._gap_seconds = gap  # the body left during a stall
        return previous_gap + period, period

    def _estimate_period(self) -> float:
        return sum(self._intervals) / len(self._intervals) if self._intervals else FRAME_SECONDS

    def _advance_time(self, step: float, timestamp: float | None) -> float:
        if timestamp is not None and self._timestamp is not None:
            sender_step = timestamp - self._timestamp
            step = sender_step if 0 <= sender_step < step + MAX_CLOCK_ERROR_SECONDS else step
        self._timestamp = timestamp
        self._time = 0.0 if self._time is None else self._time + max(step, MIN_STEP_SECONDS)
        return self._time


def _get_arrival(poses: list[ReceivedPose]) -> float:
    return poses[0].arrival
