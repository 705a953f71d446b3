"""The Kinect package and the real pykinect2, over stubs or, under `.ci/windows`, over the mock DLL.

That script runs this file on Python 3.14, so it imports nothing that the Kinect package does not.
"""

import ctypes
import gc
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinact.errors import KinactError
from kinact.skeleton import HAND_STATES, KINECT_V2, TRACKED
from kinact.sources.kinect import KinectSource, diagnostics, workarounds
from kinact.sources.kinect.levelling import compute_upright_rotation
from kinact.sources.kinect.source import (
    NO_FRAMES_MESSAGE,
    REOPEN_INTERVAL_SECONDS,
    RETRY_INTERVAL_SECONDS,
    STARTUP_TIMEOUT_SECONDS,
)
from tests.sources.kinect_mocks import create_mock_sensor
from tests.sources.kinect_mocks.clocks import SkippingClock, StreamingClock
from tests.sources.kinect_mocks.dll import TIMEOUT_SECONDS
from tests.sources.kinect_mocks.registry import install_registry
from tests.sources.kinect_mocks.stubs import install_stub_sensor

FRAME_TICKS = 333_333
START_TICKS = 5 * 10**12
POSITIONS = np.random.default_rng(0).uniform((-0.4, -0.9, 2.4), (0.4, 0.8, 2.8), (25, 3))
ONE_BODY = {3: (72057594037928000, POSITIONS, TRACKED)}
TILT = Rotation.from_euler("xz", (20, 4), degrees=True)
TILTED_FLOOR = (*TILT.apply((0, 1, 0)), 1.1)


@pytest.fixture
def sensor():
    with create_mock_sensor() as sensor:
        yield sensor
        gc.collect()
        assert sensor.resource_count == 0


@pytest.fixture
def clock():
    return SkippingClock()


@pytest.fixture
def kinect(sensor, clock):
    with KinectSource(clock=clock) as kinect:
        yield kinect


def read_available_frames(kinect):
    return list(iter(lambda: kinect.read(0), None))


def test_six_bodies_arrive_with_ids_positions_and_states(sensor, kinect):
    rng = np.random.default_rng(0)
    ids = tuple(2**64 - 1 - slot for slot in range(6))
    positions, states = rng.uniform(-3, 3, (6, 25, 3)), rng.integers(0, 3, (6, 25))
    sensor.send(START_TICKS, dict(enumerate(zip(ids, positions, states, strict=True))))
    (frame,) = read_available_frames(kinect)
    assert (frame.time, frame.layout, frame.bodies, kinect.error_message) == (0, KINECT_V2, ids, None)
    np.testing.assert_allclose(frame.positions, positions, atol=1e-6)
    np.testing.assert_array_equal(frame.states, states)


def test_joint_order_matches_pykinect2(kinect):
    library = import_module("pykinect2.PyKinectV2")
    assert [getattr(library, f"JointType_{joint}") for joint in KINECT_V2.joints] == list(range(25))


def test_slow_reader_gets_each_frame_once_with_sensor_time(sensor, kinect):
    numbers = [0, 1, 1, 2, 5, *range(6, 100)]
    for number in numbers:
        sensor.send(START_TICKS + number * FRAME_TICKS, ONE_BODY if number % 2 else {})
    frames = read_available_frames(kinect)
    assert [frame.time for frame in frames] == pytest.approx(np.unique(numbers) * FRAME_TICKS / 1e7)
    assert [len(frame.bodies) for frame in frames] == list(np.unique(numbers) % 2)


def test_time_continues_after_sensor_clock_restart(sensor, kinect):
    for ticks in (START_TICKS, START_TICKS + FRAME_TICKS, 0, FRAME_TICKS):
        sensor.send(ticks, ONE_BODY)
    assert [frame.time for frame in read_available_frames(kinect)] == pytest.approx(
        np.arange(4) / 30, abs=1e-5
    )


def test_read_blocks_without_polling(sensor, kinect, clock):
    clock.is_blocking = True
    with ThreadPoolExecutor() as pool:
        future = pool.submit(kinect.read, 5)
        assert clock.wait_started.wait(TIMEOUT_SECONDS)
        sensor.send(0, ONE_BODY)
        assert future.result().bodies
    assert clock.wait_count == 1


def test_levelling_uses_last_valid_floor(sensor, kinect):
    for number, floor in enumerate((TILTED_FLOOR, (0, 0, 0, 0), (np.nan,) * 4)):
        sensor.send(number * FRAME_TICKS, {0: (1, TILT.apply(POSITIONS), TRACKED)}, floor)
        np.testing.assert_allclose(kinect.read(0).positions[0, :, 1], POSITIONS[:, 1], atol=1e-5)


def test_levelling_smooths_late_floor(sensor, kinect):
    for number in range(200):
        floor = TILTED_FLOOR if number else (0, 0, 0, 0)
        sensor.send(number * FRAME_TICKS, {0: (1, TILT.apply(POSITIONS), TRACKED)}, floor)
    heights = np.array([frame.positions[0, :, 1] for frame in read_available_frames(kinect)])
    assert np.abs(np.diff(heights, axis=0)).max() < 0.05 < np.abs(heights[-1] - heights[0]).max() / 10
    np.testing.assert_allclose(heights[-1], POSITIONS[:, 1], atol=0.005)


@given(st.floats(-5, 5), st.floats(-5, 5))
def test_upright_rotation_maps_normal_to_y(x, z):
    up = np.array([x, 1, z]) / np.linalg.norm([x, 1, z])
    rotation = compute_upright_rotation(up)
    np.testing.assert_allclose(up @ rotation, (0, 1, 0), atol=1e-9)
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-9)
    assert np.linalg.det(rotation) == pytest.approx(1)


def test_sensor_unplugged_at_start_recovers(sensor, kinect):
    assert kinect.read(1) is None
    assert kinect.error_message is None  # within the start-up timeout
    assert kinect.read(STARTUP_TIMEOUT_SECONDS) is None
    assert (kinect.error_message, sensor.open_count) == (NO_FRAMES_MESSAGE, 1)
    assert kinect.read(REOPEN_INTERVAL_SECONDS) is None
    assert (kinect.error_message, sensor.open_count) == (NO_FRAMES_MESSAGE, 2)
    sensor.send(START_TICKS, ONE_BODY)
    assert (kinect.read(0).time, kinect.error_message) == (0, None)


def test_sensor_unplugged_while_running_recovers(sensor, kinect):
    sensor.send(START_TICKS, ONE_BODY)
    assert kinect.read(0).bodies
    assert kinect.read(2).bodies == ()
    assert kinect.error_message == NO_FRAMES_MESSAGE
    assert kinect.read(60) is None
    assert sensor.open_count > 2
    sensor.send(0, ONE_BODY)
    assert (kinect.read(0).time, kinect.error_message) == (pytest.approx(62, abs=0.1), None)


def test_frame_thread_error_reconnects(sensor, kinect, clock):
    sensor.set_fault("event")
    sensor.send(0, ONE_BODY)
    clock.is_blocking = True
    with kinect._condition:
        assert kinect._condition.wait_for(lambda: kinect.read(0) or kinect.error_message, TIMEOUT_SECONDS)
    assert "driver" in kinect.error_message
    clock.is_blocking = False
    sensor.set_fault(None)
    assert kinect.read(RETRY_INTERVAL_SECONDS * 2) is None
    sensor.send(FRAME_TICKS, ONE_BODY)
    assert kinect.read(0).bodies
    assert (kinect.error_message, sensor.open_count) == (None, 2)


def test_open_error_is_retried(sensor, clock):
    sensor.set_fault("open")
    with KinectSource(clock=clock) as kinect:
        assert kinect.read(3) is None
        assert "cannot be opened" in kinect.error_message
        sensor.set_fault(None)
        assert kinect.read(RETRY_INTERVAL_SECONDS * 2) is None
        sensor.send(0, ONE_BODY)
        assert kinect.read(0).bodies
        assert kinect.error_message is None


@pytest.mark.parametrize("call", ["acquire", "joints"])
def test_unreadable_frame_is_skipped(sensor, kinect, call):
    for number, fault in enumerate((None, call, None)):
        sensor.set_fault(fault)
        sensor.send(number * FRAME_TICKS, ONE_BODY)
    assert [round(frame.time * 30) for frame in read_available_frames(kinect)] == [0, 2]
    assert sensor.open_count == 1


def test_close_ends_read_and_releases_resources(sensor, kinect, clock):
    clock.is_blocking = True
    with ThreadPoolExecutor() as pool:
        future = pool.submit(kinect.read, 5)
        assert clock.wait_started.wait(TIMEOUT_SECONDS)
        kinect.close()
        assert isinstance(future.exception(), EOFError)
    gc.collect()
    assert sensor.resource_count == 0


def test_workarounds_restore_patched_modules(sensor):
    sizeof = ctypes.sizeof
    KinectSource().close()
    assert ctypes.sizeof is sys.modules["comtypes"].sizeof is sizeof
    assert not hasattr(time, "clock")


@pytest.mark.parametrize(("system", "remedy"), [("win32", "Kinect for Windows SDK"), ("linux", "osc://")])
def test_unavailable_runtime_raises_with_remedy(monkeypatch, system, remedy):
    with install_stub_sensor(runtime_installed=False), monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        with pytest.raises(KinactError, match=remedy):
            KinectSource()


def test_hand_states_arrive(sensor, kinect):
    library = import_module("pykinect2.PyKinectV2")
    codes = (
        library.HandState_Open,
        library.HandState_Closed,
        library.HandState_Lasso,
        library.HandState_NotTracked,
    )
    sensor.send(0, {1: (7, POSITIONS, TRACKED, codes[:2]), 4: (8, POSITIONS, TRACKED, codes[2:])})
    sensor.send(FRAME_TICKS, {})
    frame, empty_frame = read_available_frames(kinect)
    assert np.take(HAND_STATES, frame.hand_states).tolist() == [["open", "closed"], ["lasso", "not-tracked"]]
    assert empty_frame.hand_states.shape == (0, 2)


def test_comtypes_import_warning_is_silenced(sensor, monkeypatch):
    def import_with_warning(name):
        if name == "comtypes":
            warnings.warn("IntFlag changes in Python 3.15", FutureWarning, stacklevel=2)
        return import_module(name)

    monkeypatch.setattr(workarounds, "import_module", import_with_warning)
    with warnings.catch_warnings(record=True, action="always", category=FutureWarning) as records:
        workarounds.load_pykinect2()
    assert [record for record in records if record.category is FutureWarning] == []


def test_check_frames_reports_rate_and_body_count(sensor):
    assert (
        diagnostics.check_frames(StreamingClock(sensor, ONE_BODY))
        == "30 frames per second. People in view: 1."
    )


@pytest.mark.parametrize(("seconds", "summary"), [(0, "No frames are arriving"), (6, "stopped after 6 s")])
@pytest.mark.parametrize("slots", [ONE_BODY, {}])
def test_check_frames_failure_lists_known_causes(sensor, slots, seconds, summary):
    with pytest.raises(KinactError, match=rf"(?s){summary}.*USB 3.*2\.2\.1811.*microphone.*Intel"):
        diagnostics.check_frames(StreamingClock(sensor, slots, seconds))


def test_check_driver_compares_newest_version():
    with install_registry(driver_versions=["2.0.1410.19000", "2.2.1811.10000"]):
        assert diagnostics.check_driver() == "Version 2.2.1811.10000."
    with (
        install_registry(driver_versions=["2.0.1410.19000"]),
        pytest.raises(KinactError, match=r"1410.*1811"),
    ):
        diagnostics.check_driver()
    with install_registry(driver_versions=[]), pytest.raises(KinactError, match="no Kinect v2 driver"):
        diagnostics.check_driver()


def test_check_microphone_access_reads_privacy_setting():
    with install_registry(microphone="Allow"):
        assert diagnostics.check_microphone_access() == "Access is allowed."
    with install_registry(microphone="Deny"), pytest.raises(KinactError, match="privacy settings"):
        diagnostics.check_microphone_access()
