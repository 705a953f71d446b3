from itertools import chain, cycle

import pytest

pytest.importorskip("av")

from kinact.formats import read
from kinact.recognition.recognizer import Recognizer
from kinact.sources.camera.source import CameraSource
from kinact.utils.clock import Clock
from kinact_recorder.capture.series import Phase
from kinact_recorder.capture.session import CaptureSession
from kinact_recorder.training.messages import Trained
from tests.recorder.takes import create_reading, run_job
from tests.support.camera import MockCamera, mock_cameras, read_images

FRAME_SECONDS = 0.1


class SettableClock(Clock):
    time = 0.0

    def now(self):
        return self.time


def assert_teaches_swipe(library, clip_path):
    recognizer = Recognizer(run_job(library)[Trained].model)
    repetition, clap = (read(clip_path.with_name(name)) for name in ("a1_s1_t2.mp4", "a4_s1_t1.mp4"))
    assert [event.label for event in recognizer.run(repetition)] == ["swipe"]
    assert recognizer.run(clap) == []
    suffixes = {path.suffix for path in library.directory.rglob("*.*") if path.name != ".lock"}
    assert suffixes == {".csv", ".json", ".joblib"}  # no picture is stored


def test_series_records_from_camera(library, clip_path):
    images = read_images(clip_path)[1][::2]  # from 21 Hz
    camera, clock, session = MockCamera(), SettableClock(), CaptureSession(library)
    session.start_series("swipe", 1)
    rest, movement = cycle(images[:2]), chain(images, cycle(images[-2:]))
    with mock_cameras(camera), CameraSource("camera", clock) as source:
        while session.is_recording and clock.time < 15:
            image = next(movement if session.series.phase is Phase.PERFORMING else rest)
            clock.time += FRAME_SECONDS
            camera.deliver(image)
            session.enqueue_reading(create_reading(source.read(0), clock.time))
            session.process_pending_readings()
    assert (len(library.takes), session.warnings) == (1, {})
    assert_teaches_swipe(library, clip_path)


def test_range_of_video_becomes_take(library, clip_path):
    recording = read(clip_path)
    CaptureSession(library).add_range("swipe", recording, 0.1, recording.duration)
    assert_teaches_swipe(library, clip_path)
