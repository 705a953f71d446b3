import errno
import os
import sys

import numpy as np
import pytest

pytest.importorskip("av")

import av

from kinact.errors import KinactError
from kinact.formats.video import extra
from kinact.sources import open_source
from kinact.sources.camera import capture, devices, list_cameras
from kinact.sources.camera.capture import CameraCapture
from kinact.sources.camera.source import CameraSource
from kinact.sources.registry import is_sensor_name, open_default_source
from kinact.utils.clock import Clock
from tests.sources.helpers import TIMEOUT_SECONDS
from tests.support.camera import MockCamera, mock_cameras, read_images


class SettableClock(Clock):
    """Shows the time that the test sets. Its waits are real."""

    time = 0.0

    def now(self):
        return self.time


def create_image(value):
    return np.full((48, 64, 3), value, np.uint8)


def create_os_error(code):
    return OSError(code, os.strerror(code))


def take_value(camera_capture):
    return camera_capture.take_frame(TIMEOUT_SECONDS).frame.to_ndarray()[0, 0, 0]


@pytest.fixture
def camera(monkeypatch):
    """Return the only camera. `camera.connected` is the list of connected cameras."""
    monkeypatch.setattr(capture, "RECONNECT_SECONDS", 0)
    monkeypatch.setattr(capture, "JOIN_TIMEOUT_SECONDS", 0)
    camera = MockCamera()
    with mock_cameras(camera) as camera.connected:
        yield camera


@pytest.fixture
def clock():
    return SettableClock()


@pytest.fixture
def camera_capture(camera, clock):
    camera_capture = CameraCapture(list_cameras()[0], clock)
    yield camera_capture
    camera_capture.close()


def test_list_cameras_excludes_other_devices_and_opens_none(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(devices, "V4L2_SYSFS_DIRECTORY", tmp_path)
    (tmp_path / "video3").mkdir()
    (tmp_path / "video3" / "index").write_text("1\n")
    all_devices = [
        MockCamera("/dev/video10", "USB"),
        MockCamera("/dev/video3", "Built-in"),
        MockCamera("/dev/video2", "Built-in", ()),
        MockCamera("1", "Capture screen 0"),
        MockCamera("0", "Microphone", ("audio",)),
    ]
    with mock_cameras(*all_devices):
        listed = [(camera.source_name, camera.device_name) for camera in list_cameras()]
    assert listed == [("camera:0", "/dev/video2"), ("camera:1", "/dev/video10")]
    assert not any(device.open_calls for device in all_devices)


def test_missing_extra_gives_no_cameras_and_instructions(camera, monkeypatch):
    monkeypatch.setattr(extra, "find_spec", lambda name: None)
    assert list_cameras() == []
    with pytest.raises(KinactError, match=r"\[camera\]"):
        open_source("camera")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("camera", True), ("Camera:1", True), ("camera:x", True), ("camera.mp4", False), ("./camera", False)],
)
def test_is_sensor_name_recognises_cameras(text, expected):
    assert is_sensor_name(text) == expected


def test_open_default_source_opens_no_camera(camera):
    for source in filter(None, open_default_source()):
        source.close()
    assert camera.open_calls == []


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [("camera:1", r"no camera:1.*camera:0 \(Mock camera\)"), ("camera:-1", "not a valid camera name")],
)
def test_open_source_rejects_unknown_camera(camera, text, expected_message):
    with pytest.raises(KinactError, match=expected_message):
        open_source(text)


def test_find_camera_distinguishes_absent_from_forbidden(camera, monkeypatch, tmp_path):
    camera.connected.clear()
    monkeypatch.setattr(devices, "DEVICE_DIRECTORY", tmp_path)
    with pytest.raises(KinactError, match="No camera was found"):
        open_source("camera")
    (tmp_path / "video0").touch()
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(KinactError, match=r"Permission to use .*video0 was refused"):
        open_source("camera")


@pytest.mark.parametrize(
    ("code", "expected_message"),
    [
        (errno.EBUSY, "is busy"),
        (errno.EACCES, "Permission"),
        (errno.ENODEV, "is unplugged"),
        (errno.EIO, "unplugged, busy in another program, or lack permission"),
    ],
)
def test_open_camera_names_cause(camera, code, expected_message):
    camera.open_errors = [create_os_error(code)] * len(devices.CAPTURE_MODES)
    with pytest.raises(KinactError, match=expected_message):
        devices.open_camera(list_cameras()[0])


@pytest.mark.parametrize(
    ("platform", "expected_format", "expected_prefix"),
    [("win32", "dshow", "video="), ("darwin", "avfoundation", ""), ("linux", "v4l2", "")],
)
def test_open_camera_tries_next_mode(camera, monkeypatch, platform, expected_format, expected_prefix):
    list_cameras()  # resolves lazy imports under the real platform
    monkeypatch.setattr(sys, "platform", platform)
    camera.open_errors = [create_os_error(errno.EIO)]
    devices.open_camera(list_cameras()[0])
    assert [call["options"]["video_size"] for call in camera.open_calls] == ["640x480", "1280x720"]
    assert camera.open_calls[0]["format"] == expected_format
    assert camera.open_calls[0]["url"] == expected_prefix + camera.info.name


def test_capture_retains_only_newest_frame(camera, camera_capture):
    camera.deliver(*map(create_image, range(5)))
    assert take_value(camera_capture) == 4
    assert camera_capture.take_frame(0) is None


def test_capture_survives_transient_errors(camera, camera_capture):
    camera.deliver(create_os_error(errno.EAGAIN), av.InvalidDataError(1, "bad JPEG"), create_image(7))
    assert take_value(camera_capture) == 7
    assert len(camera.open_calls) == 1


def test_capture_reports_stall(camera, camera_capture, clock):
    camera.deliver()
    clock.time += 10
    assert camera_capture.take_frame(0) is None
    assert "delivers no pictures" in camera_capture.error_message
    camera.deliver(create_image(1))
    assert camera_capture.error_message is None


def test_capture_reconnects_to_same_camera_only(camera, camera_capture):
    other = MockCamera("/dev/video1", "Another camera")
    camera.connected.insert(0, other)
    camera.deliver(create_os_error(errno.ENODEV))
    assert camera_capture.error_message == "camera:0 (Mock camera) is unplugged. Plug it in again."
    camera.deliver(create_image(3))
    assert take_value(camera_capture) == 3
    assert (camera_capture.error_message, len(camera.open_calls), other.open_calls) == (None, 2, [])


def test_capture_reads_real_ffmpeg_device(camera, monkeypatch):
    monkeypatch.setattr(capture, "open_camera", lambda _: av.open("testsrc=size=64x48", format="lavfi"))
    monkeypatch.setattr(capture, "JOIN_TIMEOUT_SECONDS", TIMEOUT_SECONDS)
    camera_capture = CameraCapture(list_cameras()[0], Clock())
    captured = camera_capture.take_frame(TIMEOUT_SECONDS)
    camera_capture.close()
    assert captured.converter.convert_frame(captured.frame).shape == (48, 64, 3)


def test_close_releases_camera(camera, camera_capture, monkeypatch):
    camera_capture.close()
    camera.send(create_image(0))
    monkeypatch.setattr(capture, "JOIN_TIMEOUT_SECONDS", TIMEOUT_SECONDS)
    camera_capture.close()
    assert not camera.is_open
    with pytest.raises(EOFError):
        camera_capture.take_frame(0)


def test_camera_source_delivers_skeletons_and_previews(camera, clock, clip_path):
    person = read_images(clip_path)[1][0]
    with CameraSource("camera:0", clock) as source:

        def read_frame(*steps):
            clock.time += 0.25
            camera.deliver(*steps)
            return source.read(0)

        empty_frame = read_frame(np.zeros_like(person))
        assert (empty_frame.time, empty_frame.bodies, len(source.get_preview().points)) == (0, (), 0)
        frame, preview = read_frame(person), source.get_preview()
        assert (frame.time, frame.bodies) == (0.25, (1,))
        np.testing.assert_array_equal(preview.image, person)
        assert preview.points[0, frame.layout.index("Head")] == pytest.approx([333, 150], abs=15)
        assert read_frame(create_os_error(errno.ENODEV)) is None
        assert "unplugged" in source.error_message
        assert source.get_preview() is None
        assert read_frame(person).bodies == (2,)
        assert (source.error_message, source.discontinuity_count) == (None, 1)
