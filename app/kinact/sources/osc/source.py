"""The source that receives skeletons on a UDP port."""

import errno
import selectors
import socket
import sys
from collections import deque
from contextlib import suppress
from threading import Lock

from kinact.errors import KinactError
from kinact.skeleton import Frame
from kinact.sources.osc.assembly import FrameAssembler
from kinact.sources.osc.messages import KINECT_V2_OSC_PORT
from kinact.sources.source import Source
from kinact.utils.address import LOOPBACK, Address
from kinact.utils.clock import Clock

# Tried in turn. Linux clamps a size above its limit, but macOS refuses it with ENOBUFS.
RECEIVE_BUFFER_SIZES = (4 * 2**20, 2 * 2**20, 2**20, 2**19, 2**18)
MAX_PACKET_BYTES = 2**16
MAX_BATCH_BYTES = 2**20  # so that `read` returns during a flood
PACKET_OVERHEAD_BYTES = 64  # so that empty packets count towards MAX_BATCH_BYTES
MAX_SELECT_SECONDS = 0.1  # also the longest time for which `close` waits for a `read`
SILENCE_TIMEOUT_SECONDS = 3.0


class OscSource(Source):
    """Receives skeletons from KinectV2-OSC, OSCeleton-KinectSDK2 or `kinact serve`.

    Parameters
    ----------
    url
        `osc://HOST:PORT`, where HOST is an address of this computer. The defaults are 127.0.0.1 and 12345.
    clock
        The clock for arrival times and timeouts.
    """

    def __init__(self, url: str = "osc://", *, clock: Clock | None = None) -> None:
        self._socket = _open_socket(Address.parse(url, KINECT_V2_OSC_PORT))
        self.address = Address(*self._socket.getsockname()[:2])
        self.name = f"osc://{self.address}"
        self._selector = selectors.SelectSelector()
        self._selector.register(self._socket, selectors.EVENT_READ)
        self._clock = clock or Clock()
        self._assembler = FrameAssembler()
        self._frames: deque[Frame] = deque()
        self._open_time = self._clock.now()
        self._has_received = self._is_closed = False
        self._socket_lock = Lock()

    def read(self, timeout: float) -> Frame | None:
        """Return the next frame, or None after `timeout` seconds. Raises EOFError once closed."""
        deadline = self._clock.now() + timeout
        while not self._frames:
            wait_seconds = min(deadline, self._assembler.deadline) - self._clock.now()
            packets = self._receive_packets(min(wait_seconds, MAX_SELECT_SECONDS))
            now = self._clock.now()
            self._frames.extend(self._assembler.add_packets(packets, now))
            self._has_received |= bool(packets)
            self.error_message = self._diagnose_silence(now)
            if now >= deadline:
                break
        return self._frames.popleft() if self._frames else None

    def close(self) -> None:
        """Close the socket."""
        self._is_closed = True
        with self._socket_lock:
            self._socket.close()

    def _receive_packets(self, timeout: float) -> list[bytes]:
        """Wait up to `timeout` seconds for a packet, and return all that are queued."""
        if self._is_closed:
            raise EOFError
        packets: list[bytes] = []
        with self._socket_lock, suppress(BlockingIOError):
            remaining_bytes = MAX_BATCH_BYTES if not self._is_closed and self._selector.select(timeout) else 0
            while remaining_bytes > 0:
                packets.append(self._socket.recv(MAX_PACKET_BYTES))
                remaining_bytes -= len(packets[-1]) + PACKET_OVERHEAD_BYTES
        return packets

    def _diagnose_silence(self, now: float) -> str | None:
        last_pose_time, port = self._assembler.last_pose_time, self.address.port
        if now - (self._open_time if last_pose_time is None else last_pose_time) < SILENCE_TIMEOUT_SECONDS:
            return None
        if last_pose_time is not None:
            return f"No skeletons are arriving at {self.name}: nobody is in view, or the sender has stopped."
        if self._has_received:
            return (
                f"Packets arrive at {self.name}, but contain no complete skeleton. Send "
                "/bodies/ID/joints/NAME messages, or OSCeleton-KinectSDK2's messages for the full body."
            )
        advice = (
            f"For a sender on another computer, use osc://0.0.0.0:{port}."
            if self.address.is_loopback
            else f"Allow UDP port {port} in the firewall. KinectV2-OSC sends to another computer only if an "
            f"ip.txt next to it holds that computer's address; on this computer, use osc://{LOOPBACK}:{port}."
        )
        return f"Nothing has arrived at {self.name} yet. Start the sender and stand in view. {advice}"


def _open_socket(address: Address) -> socket.socket:
    listener = socket.socket((resolved := address.resolve())[0], socket.SOCK_DGRAM)
    try:
        try:
            listener.bind(resolved[1])
        except OSError as error:
            # A sender may have bound the wildcard address. Windows then lets a receiver bind loopback;
            # other systems require SO_REUSEADDR, which on Windows would take the port from its owner.
            is_loopback = Address(*resolved[1][:2]).is_loopback
            if error.errno != errno.EADDRINUSE or not is_loopback or sys.platform == "win32":
                raise
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(resolved[1])
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)
    except OSError as error:
        listener.close()
        remedy = _suggest_remedy(Address(*resolved[1][:2]), error)
        raise KinactError(f"Cannot listen on {address} ({error.strerror}). {remedy}") from None
    for size in RECEIVE_BUFFER_SIZES:
        with suppress(OSError):
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, size)
            break
    listener.setblocking(False)
    return listener


def _suggest_remedy(address: Address, error: OSError) -> str:
    if error.errno == errno.EADDRNOTAVAIL:
        return f"HOST is this computer's address, not the sender's: try osc://0.0.0.0:{address.port}."
    if address.is_loopback:
        return (
            "Another receiver, such as a second Kinact, may be using the port. Stop it, or use another port."
        )
    return (
        "If KinectV2-OSC runs on this computer, it uses this port too: leave it running, and listen on "
        f"osc://{LOOPBACK}:{address.port}. Otherwise another receiver may be using the port."
    )
