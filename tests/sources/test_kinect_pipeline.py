"""The Kinect source together with the rest of Kinact."""

import ast
import re
from importlib.util import find_spec
from pathlib import Path

import pytest
from scipy.spatial.transform import Rotation

from kinact.recognition.recognizer import Recognizer
from kinact.runtime.builder import open_sensor_thread
from kinact.runtime.config import RunConfig
from kinact.skeleton import TRACKED
from kinact.sources import kinect
from kinact.sources.performer import perform_gestures, perform_idle
from tests.sources.kinect_mocks.clocks import SkippingClock
from tests.sources.kinect_mocks.dll import TIMEOUT_SECONDS
from tests.sources.kinect_mocks.stubs import install_stub_sensor


@pytest.fixture
def sensor():
    with install_stub_sensor() as sensor:
        yield sensor


def test_gestures_are_recognised_through_tilted_sensor(sensor):
    labels = ["lift-arms", "push-right", "bow"]
    tilt = Rotation.from_euler("xz", (20, 4), degrees=True)
    recognizer, events = Recognizer.load(), []
    with kinect.KinectSource(clock=SkippingClock()) as source:
        for frame in perform_gestures(labels)[0]:
            body = (7, tilt.apply(frame.positions[0]), frame.states[0])
            sensor.send(round(frame.time * 1e7), {2: body}, (*tilt.apply((0, 1, 0)), 1.1))
            events += recognizer.push(source.read(0))
    assert [event.label for event in events] == labels


def test_standby_kinect_replaces_performer(sensor):
    with open_sensor_thread(RunConfig()) as thread, thread:
        assert thread.source.simulated
        sensor.send(0, {0: (1, perform_idle(1).positions[0], TRACKED)})
        assert thread.wait_for(
            lambda snapshot: snapshot.frame and snapshot.source.name == "Kinect", TIMEOUT_SECONDS
        )


def test_kinect_package_and_its_imports_parse_as_python_3_14():
    pending, checked = set(Path(kinect.__file__).parent.glob("*.py")), set()
    while pending:
        checked.add(path := pending.pop())
        ast.parse(text := path.read_text(), path, feature_version=(3, 14))
        names = re.findall(r"(?m)^from (kinact\S*) import", text)
        pending |= {Path(find_spec(name).origin) for name in names} - checked
    assert {"recording.py", "clock.py"} <= {path.name for path in checked}
