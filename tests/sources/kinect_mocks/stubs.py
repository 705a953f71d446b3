"""Stubs of comtypes, kernel32 and Kinect20.dll, on which the real pykinect2 runs on any system."""

import _ctypes
import codecs
import ctypes
import sys
from contextlib import contextmanager
from itertools import count
from threading import Condition, Semaphore
from types import ModuleType, SimpleNamespace
from unittest.mock import Mock

import pytest

from tests.sources.kinect_mocks.dll import TIMEOUT_SECONDS, build_sensor_frame

# ruff: noqa: N802 (the names are those of the Windows and COM interfaces)


class COMError(Exception):
    pass


class Kernel32:
    def __init__(self):
        self.signalled = {}
        self._handles = count(4, 4)
        self._condition = Condition()

    def CreateEventW(self, *attributes):
        handle = next(self._handles)
        self.signalled[handle] = False
        return handle

    def CloseHandle(self, handle):
        del self.signalled[handle]

    def SetEvent(self, handle):
        with self._condition:
            self.signalled[handle] = True
            self._condition.notify_all()

    def WaitForMultipleObjects(self, number, handles, wait_for_all, milliseconds):
        with self._condition:
            ready = self._condition.wait_for(lambda: [i for i in range(number) if self.signalled[handles[i]]])
            self.signalled[handles[ready[0]]] = False
            return ready[0]


class FrameArrivedEvent:
    """The event data and its frame reference. As in COM, releasing it signals that the client is done."""

    def __init__(self, sensor):
        self.AcquireFrame, self._released = sensor.AcquireFrame, sensor.released

    @property
    def FrameReference(self):
        return self

    def __del__(self):
        self._released.release()


class StubSensor:
    """Implements the sensor, its body source, the reader and the frame."""

    BodyCount = 6
    CoordinateMapper = None
    ColorFrameSource = DepthFrameSource = BodyIndexFrameSource = SimpleNamespace(FrameDescription=None)

    def __init__(self):
        self.kernel32 = Kernel32()
        self.BodyFrameSource = self
        self.released = Semaphore(0)
        self.open_count = 0
        self._fault, self._is_open = None, False
        self._pointees = {}

    def send(self, ticks, slots, floor=(0, 0, 0, 0)):
        self._frame = build_sensor_frame(ticks, slots, floor)
        self.kernel32.SetEvent(self._arrived)
        assert self.released.acquire(timeout=TIMEOUT_SECONDS)

    def set_fault(self, call):
        self._fault = call

    @property
    def resource_count(self):
        return self._is_open + len(self.kernel32.signalled)

    def _raise_fault(self, call):
        if self._fault == call:
            raise COMError(-2147467259, "Unspecified error", None)

    def _bind_pointer(self, pointer, address, pointee):
        """Forward attribute access on `pointer` to `pointee`, as comtypes does for a COM object."""
        self._pointees[address] = pointee
        type(pointer).__getattr__ = lambda instance, name: getattr(
            self._pointees[ctypes.c_void_p.from_buffer(instance).value], name
        )
        ctypes.c_void_p.from_buffer(pointer).value = address

    def GetDefaultKinectSensor(self, out):
        self._bind_pointer(out._obj, 100, self)

    def Open(self):
        self._raise_fault("open")
        self._is_open = True
        self.open_count += 1

    def Close(self):
        self._is_open = False

    def OpenReader(self):
        return self

    def SubscribeFrameArrived(self):
        self._arrived = self.kernel32.CreateEventW()
        return self._arrived

    def UnsubscribeFrameArrived(self, handle):
        self.kernel32.CloseHandle(handle)

    def GetFrameArrivedEventData(self, handle):
        if self._fault == "event":
            self.released.release()
            raise COMError(-2147467259, "Unspecified error", None)
        return FrameArrivedEvent(self)

    def AcquireFrame(self):
        self._raise_fault("acquire")
        return SimpleNamespace(
            GetAndRefreshBodyData=self._refresh_bodies,
            RelativeTime=int(self._frame["ticks"]),
            FloorClipPlane=SimpleNamespace(**dict(zip("xyzw", self._frame["floor"].tolist(), strict=True))),
        )

    def _refresh_bodies(self, capacity, slots):
        for slot, body in enumerate(self._frame["bodies"][: capacity.value]):
            self._bind_pointer(slots[slot], slot + 1, StubBody(body, self._raise_fault))


class StubBody:
    def __init__(self, body, raise_fault):
        self.IsTracked, self.TrackingId = bool(body["tracked"]), int(body["id"])
        self.HandLeftState, self.HandRightState = body["hands"].tolist()
        self._joints, self._raise_fault = body["joints"].tobytes(), raise_fault

    def GetJoints(self, capacity, out):
        self._raise_fault("joints")
        ctypes.memmove(out, self._joints, len(self._joints))

    def GetJointOrientations(self, capacity, out):
        pass

    def __getattr__(self, name):
        return 0  # confidences, lean and so on


def _create_comtypes_stub():
    """Return a stub with what breaks pykinect2: its own `sizeof`, and a version check."""

    class GUID(ctypes.Structure):
        _fields_ = (("bytes", ctypes.c_uint32 * 4),)

        def __init__(self, text=None):
            pass

    module = ModuleType("comtypes")
    vars(module).update(
        GUID=GUID,
        IUnknown=type("IUnknown", (ctypes.Structure,), {}),
        COMMETHOD=lambda *description: None,
        helpstring=str,
        dispid=int,
        hresult=SimpleNamespace(),
        sizeof=ctypes.sizeof,
        _check_version=Mock(side_effect=ImportError("Wrong version")),
    )
    return module


def _find_windows_codec(name):
    return codecs.lookup("cp1252") if name == "mbcs" else None


def _list_pykinect2_modules():
    return [name for name in sys.modules if name.partition(".")[0] == "pykinect2"]


@contextmanager
def install_stub_sensor(runtime_installed=True):
    sensor = StubSensor()
    codecs.register(_find_windows_codec)
    with pytest.MonkeyPatch.context() as patch:
        for name in _list_pykinect2_modules():
            patch.delitem(sys.modules, name)
        patch.setitem(sys.modules, "comtypes", _create_comtypes_stub())
        patch.setattr(_ctypes, "COMError", COMError, raising=False)
        for name, stub in {
            "HRESULT": ctypes.c_long,
            "WinDLL": Mock(side_effect=None if runtime_installed else FileNotFoundError("Kinect20")),
            "windll": SimpleNamespace(kernel32=sensor.kernel32, kinect20=sensor),
        }.items():
            patch.setattr(ctypes, name, stub, raising=False)
        try:
            yield sensor
        finally:
            for name in _list_pykinect2_modules():
                del sys.modules[name]
            codecs.unregister(_find_windows_codec)
