"""Two mock sensors with one interface, below the real pykinect2.

`stubs` replaces the Windows layer and runs anywhere. `dll` leaves that layer real, and needs the mock
Kinect20.dll that `.ci/windows` builds and names in KINACT_MOCK_KINECT.
"""

import os

from tests.sources.kinect_mocks.dll import DllSensor
from tests.sources.kinect_mocks.stubs import install_stub_sensor


def create_mock_sensor():
    """Return a context manager. The sensor has `send`, `set_fault`, `open_count` and `resource_count`."""
    directory = os.environ.get("KINACT_MOCK_KINECT")
    return DllSensor(directory) if directory else install_stub_sensor()
