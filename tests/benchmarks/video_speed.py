"""Frames per second from a video file, and from a mock camera with the window open.

Run `python -m tests.benchmarks.video_speed`, with `xvfb-run -a` in front if there is no display.
It needs KINACT_DATA.
"""

import os
import tempfile
import time
from itertools import cycle
from pathlib import Path

import av
import numpy as np
from PyQt5.QtCore import QEventLoop, QTimer

from kinact.formats import read
from kinact.gui.application import start_qt
from kinact.gui.window import LiveWindow
from kinact.recognition.recognizer import Recognizer
from kinact.sources import open_source
from kinact.sources.thread import SensorThread
from tests.support.camera import MockCamera, mock_cameras, read_images, write_video

WARM_UP_SECONDS = 2
MEASURED_SECONDS = 6


class PacedCamera(MockCamera):
    """Loops `images` at `frame_rate`, in the pixel format of a USB webcam."""

    def __init__(self, images, frame_rate):
        super().__init__()
        self._frames = [av.VideoFrame.from_ndarray(image).reformat(format="yuyv422") for image in images]
        self._frame_rate = frame_rate

    def decode(self, stream):
        start_time = time.perf_counter()
        for index, frame in enumerate(cycle(self._frames)):
            time.sleep(max(0, start_time + index / self._frame_rate - time.perf_counter()))
            yield frame


def measure_file(name, path):
    start_time, start_cpu_time = time.perf_counter(), time.process_time()
    frame_count = len(read(path))
    seconds, cpu_seconds = time.perf_counter() - start_time, time.process_time() - start_cpu_time
    cpu_ms = 1000 * cpu_seconds / frame_count
    print(f"{name:<34} {frame_count / seconds:8.1f} frames/s, {cpu_ms:.2f} ms of CPU each")


def run_event_loop(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def measure_camera(images, frame_rate):
    with mock_cameras(PacedCamera(images, frame_rate)):
        thread = SensorThread(open_source("camera"), Recognizer.load("controls"))
        window = LiveWindow(thread)
        window.resize(1280, 800)
        window.show()
        run_event_loop(WARM_UP_SECONDS)
        painted_snapshots = []
        window.painted.connect(painted_snapshots.append)
        start_time, start_cpu_time = time.perf_counter(), time.process_time()
        start_count = thread.snapshot.frame_count
        run_event_loop(MEASURED_SECONDS)
        seconds, cpu_seconds = time.perf_counter() - start_time, time.process_time() - start_cpu_time
        print(
            f"{f'{frame_rate} Hz camera, window open':<34} "
            f"{(thread.snapshot.frame_count - start_count) / seconds:8.1f} frames/s, "
            f"{len(painted_snapshots) / seconds:.1f} paints/s, {cpu_seconds / seconds:.0%} of a core"
        )
        window.close()


def main():
    paths = sorted(Path(os.environ["KINACT_DATA"], "video", "video").glob("a?_s1_t[12].mp4"))
    images = [image for path in paths for image in read_images(path)[1]]
    times = np.arange(len(images)) / 30
    with tempfile.TemporaryDirectory() as directory:
        os.environ["KINACT_CACHE"] = directory
        path = write_video(Path(directory, "480p.mp4"), times, images)
        measure_file("640 x 480 file, with start-up", path)
        measure_file("the same file, cached", path)
        large_images = [image[60:420].repeat(3, axis=0).repeat(3, axis=1) for image in images[:60]]
        measure_file("1920 x 1080 file", write_video(Path(directory, "1080p.mp4"), times[:60], large_images))
    application = start_qt()
    for frame_rate in (30, 60):
        measure_camera(images[:90], frame_rate)
    application.quit()


if __name__ == "__main__":
    main()
