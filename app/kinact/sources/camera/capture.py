"""The capture thread, which drains a camera and retains only its newest frame."""

import errno
import os
import threading
from dataclasses import dataclass, replace

lazy import av

from kinact.errors import KinactError
from kinact.formats.video.decoding import ImageConverter
from kinact.sources.camera.devices import (
    READ_TIMEOUT_SECONDS,
    CameraInfo,
    format_camera_error,
    list_cameras,
    open_camera,
)
from kinact.utils.clock import Clock

RECONNECT_SECONDS = 1.0
POLL_SECONDS = 0.005
JOIN_TIMEOUT_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class CapturedFrame:
    """A decoded frame, which the consumer converts to an image.

    Parameters
    ----------
    frame, converter
        The frame, and the converter of its stream.
    arrival_time
        The clock's time when it was decoded.
    connection_index
        The number of reconnections before it.
    """

    frame: av.VideoFrame
    converter: ImageConverter
    arrival_time: float
    connection_index: int


class CameraCapture:
    """Captures on its own thread from construction until `close`, and reconnects after a failure.

    Parameters
    ----------
    camera
        The camera. If it cannot be opened, the constructor raises `KinactError`.
    clock
        The time source.

    Attributes
    ----------
    error_message
        Why the camera is delivering no frames, or None.
    """

    def __init__(self, camera: CameraInfo, clock: Clock) -> None:
        self._camera, self._clock = camera, clock
        self._changed = threading.Condition()
        self._newest: CapturedFrame | None = None
        self._is_closed = False
        self._connection_index = 0
        descriptions = [other.description for other in list_cameras()]
        self._has_ambiguous_description = descriptions.count(camera.description) > 1
        self.error_message: str | None = None
        self._thread = threading.Thread(
            target=self._run_capture, args=(open_camera(camera),), name="kinact-camera", daemon=True
        )
        self._last_frame_time = clock.now()
        self._thread.start()

    def take_frame(self, timeout: float) -> CapturedFrame | None:
        """Return the newest frame that was not yet taken, or None after `timeout` seconds.

        Raises `EOFError` after `close`.
        """
        with self._changed:
            if self._newest is None and not self._is_closed:
                self._clock.wait(self._changed, timeout)
            if self._is_closed:
                raise EOFError
            captured, self._newest = self._newest, None
            # A backend can block without honouring the read timeout.
            if captured is None and self.error_message is None and self._is_stalled():
                self.error_message = format_camera_error(self._camera, TimeoutError("timeout"))
            return captured

    def close(self) -> None:
        """Stop capturing. The capture thread releases the device."""
        with self._changed:
            self._is_closed, self._newest = True, None
            self._changed.notify_all()
        self._thread.join(JOIN_TIMEOUT_SECONDS)

    def _is_stalled(self) -> bool:
        return self._clock.now() - self._last_frame_time > READ_TIMEOUT_SECONDS

    def _run_capture(self, container: av.container.InputContainer | None) -> None:
        while container is not None:
            try:
                with container:
                    self._capture_frames(container)
            except Exception as error:
                self.error_message = format_camera_error(self._camera, error)
            container = self._reconnect()

    def _capture_frames(self, container: av.container.InputContainer) -> None:
        """Publish frames until `close`. Raise an exception if the device fails or ends."""
        stream = container.streams.video[0]
        converter = ImageConverter(stream)
        self._last_frame_time = self._clock.now()
        while not self._is_closed:
            try:
                for frame in container.decode(stream):
                    if not self._publish_frame(frame, converter):
                        return
            except BlockingIOError, av.InvalidDataError:  # no frame yet (macOS), or a corrupt MJPEG frame
                if self._is_stalled():
                    raise
                self._wait_unless_closed(POLL_SECONDS)
            else:
                raise OSError(errno.ENODEV, os.strerror(errno.ENODEV))

    def _publish_frame(self, frame: av.VideoFrame, converter: ImageConverter) -> bool:
        """Replace the newest frame, and return whether to continue capturing."""
        with self._changed:
            self._last_frame_time, self.error_message = self._clock.now(), None
            if not self._is_closed:
                self._newest = CapturedFrame(frame, converter, self._last_frame_time, self._connection_index)
                self._changed.notify_all()
            return not self._is_closed

    def _reconnect(self) -> av.container.InputContainer | None:
        """Retry until the camera opens, and return it; None after `close`."""
        self._connection_index += 1
        while self._wait_unless_closed(RECONNECT_SECONDS):
            # Numbers change when cameras come and go, and a camera that was not named must stay off.
            matches = [camera for camera in list_cameras() if camera.description == self._camera.description]
            if self._has_ambiguous_description or len(matches) > 1:
                matches = [camera for camera in matches if camera.device_name == self._camera.device_name]
            if not matches:
                self.error_message = format_camera_error(self._camera, OSError(errno.ENODEV, ""))
                continue
            try:
                return open_camera(replace(self._camera, device_name=matches[0].device_name))
            except KinactError as error:
                self.error_message = str(error)
        return None

    def _wait_unless_closed(self, seconds: float) -> bool:
        """Wait for `seconds`, and return whether the capture is still open."""
        with self._changed:
            if not self._is_closed:
                self._clock.wait(self._changed, seconds)
            return not self._is_closed
