"""A webcam as a source of skeletons."""

import numpy as np

from kinact.formats.video.conversion import LAYOUT
from kinact.formats.video.estimator import PoseEstimator
from kinact.formats.video.extra import check_extra_installed
from kinact.formats.video.weights import fetch_weights
from kinact.skeleton import Frame
from kinact.sources.camera.capture import CameraCapture
from kinact.sources.camera.devices import find_camera
from kinact.sources.preview import Preview
from kinact.sources.source import Source
from kinact.utils.clock import Clock


class CameraSource(Source):
    """Estimates one person's skeleton in the camera's newest image, on the thread that calls `read`.

    Parameters
    ----------
    source_name
        "camera" for the first camera, or "camera:N".
    clock
        The time source; the real one by default.
    """

    def __init__(self, source_name: str = "camera", clock: Clock | None = None) -> None:
        check_extra_installed()
        camera = find_camera(source_name)
        self.name = camera.description
        self._estimator = PoseEstimator(fetch_weights())
        self._preview: Preview | None = None
        self._start_time: float | None = None
        self._capture = CameraCapture(camera, clock or Clock())

    def read(self, timeout: float) -> Frame | None:
        """Return the frame for the newest image, or None if none arrived within `timeout` seconds."""
        captured = self._capture.take_frame(timeout)
        self.error_message = self._capture.error_message
        if captured is None:
            if self.error_message:
                self._preview = None
            return None
        if self._start_time is None:
            self._start_time = captured.arrival_time
        time = captured.arrival_time - self._start_time
        if captured.connection_index != self.discontinuity_count:
            self.discontinuity_count = captured.connection_index
            self._estimator.reset()
        image = captured.converter.convert_frame(captured.frame)
        skeleton = self._estimator.estimate_skeleton(image, time)
        if skeleton is None:
            self._preview = Preview(image, np.empty((0, len(LAYOUT), 2)))
            return Frame.empty(time, LAYOUT)
        self._preview = Preview(image, skeleton.image_points[None])
        return Frame(time, LAYOUT, (self._estimator.body,), skeleton.positions[None], skeleton.states[None])

    def get_preview(self) -> Preview | None:
        """Return the image of the latest frame; None before the first, and while the camera is failing."""
        return self._preview

    def close(self) -> None:
        """Release the camera."""
        self._capture.close()
        self._preview = None
