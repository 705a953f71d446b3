"""A source that waits for a sensor which cannot be opened yet."""

from collections.abc import Callable
from threading import Condition

from kinact.errors import format_error
from kinact.skeleton import Frame
from kinact.sources.preview import Preview
from kinact.sources.source import Source
from kinact.utils.clock import Clock

RETRY_SECONDS = 2.0


class WaitingSource(Source):
    """Retries opening a sensor until that succeeds, and then delivers its frames.

    Parameters
    ----------
    name
        The sensor's name, for messages.
    open_sensor
        Returns the sensor, or raises an exception while it is missing.
    clock
        The time source; the real one by default.
    """

    def __init__(self, name: str, open_sensor: Callable[[], Source], clock: Clock | None = None) -> None:
        self.name = name
        self._open_sensor, self._clock = open_sensor, clock or Clock()
        self._sensor: Source | None = None
        self._retry_time = self._clock.now()
        self._changed, self._is_closed = Condition(), False

    def read(self, timeout: float) -> Frame | None:
        """Return the sensor's next frame, or None after `timeout` seconds."""
        if self._sensor is None and self._clock.now() >= self._retry_time:
            self._try_open()
        if self._sensor is None:
            with self._changed:
                self._clock.wait(self._changed, timeout)
            return None
        frame = self._sensor.read(timeout)
        self.error_message, self.discontinuity_count = (
            self._sensor.error_message,
            self._sensor.discontinuity_count,
        )
        return frame

    def get_preview(self) -> Preview | None:
        """Return the sensor's picture, if it has one."""
        return None if self._sensor is None else self._sensor.get_preview()

    def close(self) -> None:
        """Close the sensor, also one that is being opened."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            if self._sensor is not None:
                self._sensor.close()

    def _try_open(self) -> None:
        try:
            sensor = self._open_sensor()
        except Exception as error:
            self.error_message = format_error(f"Opening {self.name}", error)
            self._retry_time = self._clock.now() + RETRY_SECONDS
            return
        with self._changed:
            self._sensor, self.name = sensor, sensor.name
            if self._is_closed:
                sensor.close()
