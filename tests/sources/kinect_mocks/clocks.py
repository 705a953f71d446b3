"""Clocks for `KinectSource` that never sleep."""

import math
from threading import Event

from kinact.utils.clock import Clock
from tests.sources.kinect_mocks.dll import TIMEOUT_SECONDS


class SkippingClock(Clock):
    """Skips each wait. With `is_blocking`, waits for a notification instead, and does not advance."""

    def __init__(self):
        self.seconds, self.wait_count, self.is_blocking, self.wait_started = 0.0, 0, False, Event()

    def now(self):
        return self.seconds

    def wait(self, condition, seconds):
        self.wait_count += 1
        if self.is_blocking:
            self.wait_started.set()
            assert condition.wait(TIMEOUT_SECONDS)
        else:
            self.seconds += seconds


class StreamingClock(SkippingClock):
    """Makes `sensor` deliver `slots` at 30 Hz during waits, until `stop_seconds`."""

    def __init__(self, sensor, slots, stop_seconds=math.inf):
        super().__init__()
        self._sensor, self._slots, self._stop_seconds = sensor, slots, stop_seconds

    def wait(self, condition, seconds):
        if self.seconds >= self._stop_seconds:
            super().wait(condition, seconds)
            return
        self.seconds += 1 / 30
        condition.release()
        try:
            self._sensor.send(round(self.seconds * 1e7), self._slots)
        finally:
            condition.acquire()
