"""The Python interface of the mock Kinect20.dll."""

import ctypes
import os

import numpy as np

FAULTS = (None, "open", "event", "acquire", "joints")
JOINT = np.dtype([("type", "i4"), ("position", "f4", 3), ("state", "i4")])
BODY = np.dtype([("id", "u8"), ("tracked", "i4"), ("hands", "i4", 2), ("joints", JOINT, 25)], align=True)
FRAME = np.dtype([("ticks", "i8"), ("floor", "f4", 4), ("bodies", BODY, 6)], align=True)
TIMEOUT_SECONDS = 10


def build_sensor_frame(ticks, slots, floor):
    """Return the mock's C structure. `slots` maps a slot to (id, positions, states[, hand states])."""
    frame = np.zeros((), FRAME)
    frame["ticks"], frame["floor"] = ticks, floor
    frame["bodies"]["joints"]["type"] = range(25)
    for slot, (body, positions, states, *hand_states) in slots.items():
        record = frame["bodies"][slot]
        record["id"], record["tracked"] = body, True
        record["joints"]["position"], record["joints"]["state"] = positions, states
        record["hands"] = hand_states[0] if hand_states else 0
    return frame


class DllSensor:
    def __init__(self, directory):
        self._search_path = os.add_dll_directory(os.path.normpath(directory))
        self._dll = ctypes.WinDLL("Kinect20")
        self._initial_open_count = self._dll.MockGetOpenCount()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.set_fault(None)
        self._search_path.close()

    def send(self, ticks, slots, floor=(0, 0, 0, 0)):
        """Publish a frame, and return once pykinect2 has released it."""
        assert self._dll.MockSend(build_sensor_frame(ticks, slots, floor).tobytes(), TIMEOUT_SECONDS * 1000)

    def set_fault(self, call):
        self._dll.MockSetFault(FAULTS.index(call))

    @property
    def open_count(self):
        return self._dll.MockGetOpenCount() - self._initial_open_count

    @property
    def resource_count(self):
        """Open sensors, subscriptions and COM objects."""
        return self._dll.MockGetResourceCount()
