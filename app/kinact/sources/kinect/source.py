"""The Kinect source: it times and levels the sensor's frames, and reconnects when they stop."""

from collections import deque
from threading import Condition, Lock

from kinact.skeleton import KINECT_V2, Frame
from kinact.sources.kinect.levelling import Leveller
from kinact.sources.kinect.workarounds import BodyFrame, Connection, load_pykinect2
from kinact.sources.source import FRAME_SECONDS, Source
from kinact.utils.clock import Clock

SENSOR_CLOCK_HZ = 10_000_000
MAX_QUEUED_FRAMES = 1800  # one minute, for a stalled reader
STARTUP_TIMEOUT_SECONDS = 5.0  # an idle sensor takes several seconds to deliver its first frame
FRAME_TIMEOUT_SECONDS = 1.0
RETRY_INTERVAL_SECONDS = 1.0  # after an error
REOPEN_INTERVAL_SECONDS = 10.0  # without frames; must exceed the start-up time

DRIVER_ERROR_MESSAGE = "The Kinect's driver reported an error. Reconnecting."
NO_FRAMES_MESSAGE = (
    "No frames are arriving from the Kinect. Check its power supply, and plug it directly into a USB 3 port. "
    "`kinact doctor` lists other causes."
)


class KinectSource(Source):
    """A Kinect v2.

    Raises `KinactError` if the platform or the runtime rules one out. An unplugged sensor only sets
    `error_message`, and is reopened until it delivers frames.

    Parameters
    ----------
    clock
        The clock for timeouts.
    """

    name = "Kinect"

    def __init__(self, *, clock: Clock | None = None) -> None:
        self._connect = load_pykinect2()
        self._clock = clock or Clock()
        self._condition = Condition()  # shared with pykinect2's frame thread
        self._frames: deque[Frame] = deque(maxlen=MAX_QUEUED_FRAMES)
        self._leveller = Leveller()
        self._last_frame: Frame | None = None
        self._last_ticks: int | None = None
        self._origin_ticks = 0
        self._last_arrival = self._reopen_time = self._clock.now()
        self._connection_lock = Lock()  # not `_condition`, because closing joins the frame thread
        self._connection: Connection | None = None
        self._connection_error: str | None = None
        self._is_closed = False
        self._reconnect()

    def read(self, timeout: float) -> Frame | None:
        """Return the next frame, or None after `timeout` seconds. Raises EOFError once closed."""
        deadline = self._clock.now() + timeout
        while True:
            if self._clock.now() >= self._reopen_time:
                self._reconnect()
            with self._condition:
                now = self._clock.now()
                self._update_status(now)
                if self._frames:
                    return self._frames.popleft()
                if self._is_closed:
                    raise EOFError
                if now >= deadline:
                    return None
                self._clock.wait(self._condition, min(deadline, self._reopen_time) - now)

    def close(self) -> None:
        """Close the sensor."""
        with self._condition:
            self._is_closed = True
            self._condition.notify_all()
        with self._connection_lock:
            self._disconnect()

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()

    def _reconnect(self) -> None:
        with self._connection_lock:
            self._disconnect()
            self._connection_error, self._reopen_time = None, self._clock.now() + REOPEN_INTERVAL_SECONDS
            try:
                if not self._is_closed:
                    self._connection = self._connect(
                        self._handle_frame, lambda: self._handle_error(DRIVER_ERROR_MESSAGE)
                    )
            except OSError as error:
                self._handle_error(
                    f"The Kinect cannot be opened ({error}). Plug it in again, or restart Windows."
                )

    def _handle_error(self, message: str) -> None:
        with self._condition:
            self._connection_error, self._reopen_time = message, self._clock.now() + RETRY_INTERVAL_SECONDS
            self._condition.notify_all()

    def _update_status(self, now: float) -> None:
        last_frame = self._last_frame
        timeout = FRAME_TIMEOUT_SECONDS if last_frame else STARTUP_TIMEOUT_SECONDS
        has_timed_out = now - self._last_arrival >= timeout
        self.error_message = self._connection_error or (NO_FRAMES_MESSAGE if has_timed_out else None)
        if has_timed_out and last_frame and last_frame.bodies:  # so that consumers drop these bodies
            self._enqueue_frame(Frame.empty(last_frame.time + FRAME_SECONDS, KINECT_V2))

    def _handle_frame(self, frame: BodyFrame) -> None:
        with self._condition:
            if frame.ticks == self._last_ticks:
                return
            now = self._clock.now()
            time = self._convert_ticks(frame.ticks, now)
            positions = self._leveller.level_positions(frame.positions, frame.floor_normal)
            self._enqueue_frame(
                Frame(time, KINECT_V2, frame.bodies, positions, frame.states, frame.hand_states)
            )
            self._last_ticks, self._last_arrival = frame.ticks, now
            self._reopen_time = now + REOPEN_INTERVAL_SECONDS

    def _convert_ticks(self, ticks: int, now: float) -> float:
        """Return seconds since the first frame. If the sensor's clock restarts, continue by `now`."""
        if self._last_frame is None:
            self._origin_ticks = ticks
        elif (ticks - self._origin_ticks) / SENSOR_CLOCK_HZ <= self._last_frame.time:
            resume_time = self._last_frame.time + max(now - self._last_arrival, FRAME_SECONDS)
            self._origin_ticks = ticks - round(resume_time * SENSOR_CLOCK_HZ)
        return (ticks - self._origin_ticks) / SENSOR_CLOCK_HZ

    def _enqueue_frame(self, frame: Frame) -> None:
        self._last_frame = frame
        self._frames.append(frame)
        self._condition.notify_all()
