"""Video files and mock cameras for tests and benchmarks. Import it only where PyAV is installed."""

import threading
from contextlib import contextmanager
from fractions import Fraction
from queue import SimpleQueue
from types import SimpleNamespace
from unittest.mock import patch

import av
import numpy as np

from tests.sources.helpers import TIMEOUT_SECONDS

TIME_BASE = Fraction(1, 1000)
# (rows, columns) of the real videos. The resting hands are outside both; the elbows too in the second.
WAIST_UP_CROP = np.s_[40:280, 160:480]
CHEST_UP_CROP = np.s_[80:248, 213:437]


def read_images(path):
    """Return the times and the stored, unrotated RGB images of a video."""
    with av.open(path) as container:
        frames = list(container.decode(video=0))
    return [frame.time for frame in frames], [frame.to_ndarray(format="rgb24") for frame in frames]


def write_video(path, times, images, *, codec="libx264", configure_stream=None, container_options=None):
    """Write `images` at `times`, in seconds, and return `path`."""
    with av.open(path, "w", options=container_options or {}) as container:
        stream = container.add_stream(codec, 30, {"g": "10"} | ({"crf": "15"} if codec == "libx264" else {}))
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        stream.cctx.time_base = TIME_BASE
        stream.cctx.thread_count = 1
        if configure_stream:
            configure_stream(stream)
        for time, image in zip(times, images, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
            frame.pts, frame.time_base = round(time / TIME_BASE), TIME_BASE
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def crop_video(path, output_path, crop):
    """Write the region `crop` of a video to `output_path`, and return that path."""
    times, images = read_images(path)
    return write_video(output_path, times, [image[crop] for image in images])


class MockCamera:
    """A capture device that delivers the images, and raises the exceptions, passed to `send`."""

    def __init__(self, name="/dev/video90", description="Mock camera", media_types=("video",)):
        self.info = av.DeviceInfo(name, description, False, list(media_types))
        self.streams = SimpleNamespace(video=[SimpleNamespace(sample_aspect_ratio=None)])
        self.open_errors = []  # raised in turn by the next attempts to open it
        self.open_calls = []
        self.is_open = False
        self._steps = SimpleQueue()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.is_open = False

    def send(self, *steps):
        """Queue images and exceptions, and return an event that is set when the reader asks for more."""
        consumed = threading.Event()
        for step in (*steps, consumed):
            self._steps.put(step)
        return consumed

    def deliver(self, *steps):
        """Queue images and exceptions, and wait until the reader has processed them."""
        assert self.send(*steps).wait(TIMEOUT_SECONDS)

    def open(self, url, **options):
        self.open_calls.append({"url": url, **options})
        if self.open_errors:
            raise self.open_errors.pop(0)
        self.is_open = True
        return self

    def decode(self, stream):
        while True:
            match self._steps.get():
                case threading.Event() as consumed:
                    consumed.set()
                case Exception() as error:
                    raise error
                case image:
                    yield av.VideoFrame.from_ndarray(image, format="rgb24")


@contextmanager
def mock_cameras(*cameras):
    """Replace the computer's cameras with `cameras`, and yield them as a list that the test may change."""
    connected, open_file = list(cameras), av.open

    def open_container(url, *arguments, **options):
        if options.get("format") not in ("v4l2", "dshow", "avfoundation"):
            return open_file(url, *arguments, **options)
        (camera,) = (camera for camera in connected if camera.info.name == url.removeprefix("video="))
        return camera.open(url, **options)

    with (
        patch.object(av, "enumerate_input_devices", lambda _: [camera.info for camera in connected]),
        patch.object(av, "open", open_container),
    ):
        try:
            yield connected
        finally:
            for camera in cameras:
                camera.send(OSError("the test has ended"))  # unblocks a capture thread
