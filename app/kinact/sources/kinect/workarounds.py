"""In-memory patches that make pykinect2 0.1.0 work on current 64-bit Python. No file is changed."""

import ctypes
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from threading import Event
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np

from kinact.errors import KinactError
from kinact.skeleton import KINECT_V2
from kinact.utils.arrays import FloatArray, IntArray

WINDOWS_REQUIRED_MESSAGE = (
    "A Kinect needs Windows, but it can be attached to another computer that sends its skeletons as OSC.\n"
    "Run `kinact serve kinect --to THIS-PC` or KinectV2-OSC there, and `kinact live osc://0.0.0.0` here."
)
RUNTIME_MISSING_MESSAGE = (
    "Microsoft's Kinect runtime (Kinect20.dll) is missing. Install the Kinect for Windows SDK 2.0 from "
    "https://www.microsoft.com/download/details.aspx?id=44561 and plug the sensor in again."
)
JOIN_TIMEOUT_SECONDS = 1.0
_JOINT_DTYPE = np.dtype([("type", np.int32), ("position", np.float32, 3), ("state", np.int32)])


@dataclass(frozen=True, slots=True, eq=False)
class BodyFrame:
    """A copy of one of the sensor's body frames.

    Parameters
    ----------
    ticks
        The sensor's clock, in units of 100 ns.
    floor_normal
        Shape (3,); zero while the sensor detects no floor.
    bodies, positions, states, hand_states
        As in `Frame`, with 25 joints, in the sensor's unlevelled axes.
    """

    ticks: int
    floor_normal: FloatArray
    bodies: tuple[int, ...]
    positions: FloatArray
    states: IntArray
    hand_states: IntArray


class Connection(Protocol):
    """An open sensor."""

    def close(self) -> None:
        """Stop the frame thread and close the sensor."""


# Opens the sensor or raises OSError. Both callbacks run on pykinect2's frame thread: the first for each
# frame, and the second when that thread ends.
type Connect = Callable[[Callable[[BodyFrame], None], Callable[[], None]], Connection]


def load_pykinect2() -> Connect:
    """Import and patch pykinect2, and return the function that opens the sensor, or raise `KinactError`."""
    try:
        return _create_runtime_class(_import_runtime())
    except Exception as error:
        if sys.platform != "win32":
            message = WINDOWS_REQUIRED_MESSAGE
        elif isinstance(error, OSError):
            message = RUNTIME_MISSING_MESSAGE
        else:
            message = f"pykinect2 does not load ({error}). Run: pip install -U pykinect2==0.1.0 comtypes"
        raise KinactError(message) from error


def _import_runtime() -> Any:
    """Import pykinect2, which asserts the 32-bit size of an unused structure and a 2015 comtypes version."""
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        comtypes: Any = import_module("comtypes")  # may warn about enums that pykinect2 does not use
    ctypes_module: Any = ctypes
    sizeof, check_version = ctypes.sizeof, comtypes._check_version
    ctypes_module.sizeof = comtypes.sizeof = lambda ctype: (
        72 if getattr(ctype, "__name__", "") == "tagSTATSTG" else sizeof(ctype)
    )
    comtypes._check_version = lambda *versions: None
    try:
        library: Any = import_module("pykinect2.PyKinectRuntime")
    finally:
        ctypes_module.sizeof = comtypes.sizeof = sizeof
        comtypes._check_version = check_version
    library.time = SimpleNamespace(clock=time.perf_counter)  # Python 3.8 removed time.clock
    return library


def _create_runtime_class(library: Any) -> Connect:
    class Runtime(library.PyKinectRuntime):  # type: ignore[misc]
        _sensor = None  # `__del__` reads this even if `__init__` failed

        def __init__(self, on_frame: Callable[[BodyFrame], None], on_thread_end: Callable[[], None]) -> None:
            self._on_frame, self._on_thread_end, self._thread_ended = on_frame, on_thread_end, Event()
            try:
                super().__init__(library.FrameSourceTypes_Body)
            except (library.COMError, ValueError) as error:  # ValueError is a null COM pointer
                self._thread_ended.set()
                self.close()
                raise OSError(*error.args[1:2] or error.args) from None

        def kinect_frame_thread(self) -> None:
            """Report the end of this thread. Any COM error ends it, and `threading` does not track it."""
            try:
                with suppress(library.COMError):
                    super().kinect_frame_thread()
            finally:
                self._on_thread_end()
                self._thread_ended.set()

        def handle_body_arrived(self, index: int) -> None:
            """Replace the original, which uses numpy.object, hides errors and discards the timestamp."""
            event_data = self._body_frame_reader.GetFrameArrivedEventData(self._handles[index])
            reference = event_data.FrameReference
            with suppress(library.COMError):  # a frame expires when the next one is captured
                self._on_frame(self._copy_frame(reference.AcquireFrame()))

        def _copy_frame(self, frame: Any) -> BodyFrame:
            # Indexing a slot takes ownership of its COM reference, so allocate new slots and index each once.
            slots = ctypes.cast(self._body_frame_data_type(), type(self._body_frame_data))
            frame.GetAndRefreshBodyData(self._body_frame_data_capacity, slots)
            bodies = [slots[slot] for slot in range(self.max_body_count)]
            tracked = [body for body in map(library.KinectBody, bodies) if body.is_tracked]
            joint_bytes = b"".join(
                ctypes.string_at(body.joints, len(KINECT_V2) * _JOINT_DTYPE.itemsize) for body in tracked
            )
            joints = np.frombuffer(joint_bytes, _JOINT_DTYPE).reshape(-1, len(KINECT_V2))
            hand_states = [(body.hand_left_state, body.hand_right_state) for body in tracked]
            floor = frame.FloorClipPlane
            return BodyFrame(
                frame.RelativeTime,
                np.array([floor.x, floor.y, floor.z]),
                tuple(body.tracking_id for body in tracked),
                joints["position"].astype(float),
                joints["state"].astype(np.uint8),
                np.array(hand_states, np.uint8).reshape(-1, 2),
            )

        def close(self) -> None:
            """Join the frame thread and unsubscribe first. The original frees objects that are in use."""
            if self._sensor is None:
                return
            library.ctypes.windll.kernel32.SetEvent(self._close_event)
            self._thread_ended.wait(JOIN_TIMEOUT_SECONDS)
            if self._body_frame_arrived_event:
                with suppress(library.COMError):
                    self._body_frame_reader.UnsubscribeFrameArrived(self._body_frame_arrived_event)
            with suppress(library.COMError, ValueError):
                super().close()
            self._sensor = None

    return Runtime
