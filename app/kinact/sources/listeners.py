"""Delivery of readings to listeners, which may be slow, stalled or failing."""

from collections import deque
from collections.abc import Callable
from threading import Condition, Thread
from typing import NamedTuple

from kinact.errors import format_error
from kinact.events import Reading
from kinact.utils.clock import Clock

MAX_BACKLOG_FRAMES = 9000  # five minutes at 30 Hz; beyond it, a listener loses its oldest frames
STALL_TIMEOUT_SECONDS = 3.0
ERROR_DISPLAY_SECONDS = 10.0

type Listener = Callable[[Reading], object]


class ErrorRecord(NamedTuple):
    """An error message, and the clock time at which the error occurred."""

    message: str
    time: float

    def get_message_at(self, now: float) -> str | None:
        """Return the message, or None if it has expired at the clock time `now`."""
        return self.message if now - self.time < ERROR_DISPLAY_SECONDS else None


class ListenerWorker:
    """Calls one listener, in order, on its own thread, so that it delays nothing else.

    Parameters
    ----------
    listener
        The function to call. Its `name` attribute, if any, identifies it in messages.
    clock
        The time source.
    """

    def __init__(self, listener: Listener, clock: Clock) -> None:
        self.listener = listener
        self.name: str = getattr(listener, "name", "A listener")
        self._clock = clock
        self._backlog: deque[Reading] = deque(maxlen=MAX_BACKLOG_FRAMES)
        self._changed = Condition()
        self._is_finishing = False
        self._call_start_time: float | None = None
        self._delivered_count = 0
        self.last_error: ErrorRecord | None = None
        self.thread = Thread(target=self._run, name="kinact-listener", daemon=True)

    @property
    def error_message(self) -> str | None:
        """The current stall or recent error, if any."""
        now, call_start_time, last_error = self._clock.now(), self._call_start_time, self.last_error
        if call_start_time is not None and now - call_start_time > STALL_TIMEOUT_SECONDS:
            return f"{self.name} is not responding. Recognition continues without it."
        return last_error.get_message_at(now) if last_error else None

    def send(self, reading: Reading) -> None:
        """Queue `reading` without blocking."""
        with self._changed:
            if len(self._backlog) == MAX_BACKLOG_FRAMES:
                self._record_error(
                    f"{self.name} is {MAX_BACKLOG_FRAMES} frames behind, and is missing frames."
                )
            self._backlog.append(reading)
            self._changed.notify()

    def finish(self) -> None:
        """Let the thread end once it has delivered the backlog."""
        with self._changed:
            self._is_finishing = True
            self._changed.notify()

    def join(self, timeout: float) -> None:
        """Wait until the backlog is delivered, or one call has taken more than `timeout` real seconds."""
        while self.thread.is_alive():
            delivered_count = self._delivered_count
            self.thread.join(timeout)
            if self.thread.is_alive() and delivered_count == self._delivered_count:
                self._record_error(
                    f"{self.name} is not responding; {len(self._backlog)} frames were not delivered."
                )
                return

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._backlog or self._is_finishing)
                if not self._backlog:
                    return
                reading = self._backlog.popleft()
            self._call_start_time = self._clock.now()
            try:
                self.listener(reading)
            except Exception as error:
                self._record_error(format_error(self.name, error))
            self._call_start_time = None
            self._delivered_count += 1

    def _record_error(self, message: str) -> None:
        self.last_error = ErrorRecord(message, self._clock.now())
